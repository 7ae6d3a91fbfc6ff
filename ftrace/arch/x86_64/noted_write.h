// A write that needs no signal blocked: wherever a handler interrupts it, a pointer in memory says
// how much has gone out.
//
// The pointer moves to the end just before the system call, and back if that writes less. The
// runtime's handlers call settle_noted_write(). Any other handler finds the pointer right only if
// the write has taken all of the bytes, as it nearly always does.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>

namespace ftrace::arch {

// Its first two fields are laid out as a struct iovec.
struct NotedWrite {
  char* bytes;
  size_t size;
  char** written;  // If this no longer points at `bytes`, nothing is written.
};

}  // namespace ftrace::arch

#pragma GCC visibility push(hidden)
extern "C" {
// It is write(), or with `flags` pwritev2(). It returns the kernel's result.
long ftrace_noted_write(int fd, const ftrace::arch::NotedWrite* write, int flags);
extern const char ftrace_write_is_noted[], ftrace_write_has_returned[], ftrace_write_is_settled[];
}
#pragma GCC visibility pop

namespace ftrace::arch {

// For a signal handler. If it has interrupted such a write, this brings the pointer up to date. A
// write that has not begun, or would restart, gives EINTR.
inline void settle_noted_write(ucontext_t& interrupted) {
  constexpr greg_t kZeroFlag = 0x40;
  greg_t* const registers = interrupted.uc_mcontext.gregs;
  const auto* const at = reinterpret_cast<const char*>(registers[REG_RIP]);
  if (at < +ftrace_write_is_noted || at >= +ftrace_write_is_settled) return;
  if (at < +ftrace_write_has_returned) {
    if ((registers[REG_EFL] & kZeroFlag) == 0) return;
    registers[REG_RAX] = -EINTR;
  }
  const auto& write = *reinterpret_cast<const NotedWrite*>(registers[REG_R8]);
  *write.written = write.bytes + std::max<greg_t>(registers[REG_RAX], 0);
  registers[REG_RIP] = reinterpret_cast<greg_t>(ftrace_write_is_settled);
}

}  // namespace ftrace::arch
