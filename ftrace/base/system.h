// Raw system calls. Each returns the kernel's result, a negated errno on failure, and leaves the
// program's errno alone.
#pragma once

#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "ftrace/arch/cpu.h"
#include "ftrace/base/pages.h"

namespace ftrace::sys {

template <typename T>
long word(T value) {
  if constexpr (std::is_null_pointer_v<T>) {
    return 0;
  } else if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<long>(value);
  } else {
    return static_cast<long>(value);
  }
}

template <typename... Arguments>
long call(long number, Arguments... arguments) {
  return arch::system_call(number, word(arguments)...);
}

// For calls on files, which a network file system may interrupt though signals are blocked. The
// retries are bounded, because a seccomp filter may return EINTR for ever.
inline constexpr int kMostTries = 1000;
template <typename... Arguments>
long call_to_the_end(long number, Arguments... arguments) {
  long result = -EINTR;
  for (int i = 0; i < kMostTries && result == -EINTR; i++) result = call(number, arguments...);
  return result;
}

// If a seccomp filter refuses the system call, each returns a substitute that stays the same. The
// substitute for a thread is an id that the kernel rejects as invalid, so it is never mistaken for
// that of a thread which has ended.
uint32_t pid();
uint32_t tid();

// Always with O_CLOEXEC.
int open(const char* path, int flags);
// The same, for a file that may be created with another mode than 0666.
int open(const char* path, int flags, int mode);
void close(int fd);
long truncate(int fd, uint64_t bytes);
long status_of(int fd, struct stat& status);

// The start of a small file, or nothing if it cannot be read.
std::string_view read_file(const char* path, std::span<char> buffer);

// Fills `buffer` from `offset`, as far as the file goes. Returns how much it read, or the error.
long read_at(int fd, std::span<char> buffer, uint64_t offset);
// Writes all of `bytes` at `offset`. Returns 0 or the error.
long write_at(int fd, std::string_view bytes, uint64_t offset);

// Whether reading the word at `address` would succeed.
bool is_readable(uintptr_t address);
// False if the aligned word at `address` is certainly unmapped, or holds something else. It is safe
// even while another thread unmaps that memory.
bool may_hold(uintptr_t address, uint32_t value);

// False if it could not sleep.
bool sleep_ms(int milliseconds);

using SignalSet = uint64_t;
constexpr SignalSet signal_bit(int signal) { return SignalSet{1} << (signal - 1); }
SignalSet pending_signals();
// Discards the signal if it is pending.
void take_pending_signal(int signal);

using arch::SignalAction;

inline long sigaction(int signal, const SignalAction* action, SignalAction* old) {
  return call(SYS_rt_sigaction, signal, action, old, sizeof(SignalSet));
}

}  // namespace ftrace::sys
