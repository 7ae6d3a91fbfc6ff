// What the routines of returning_thread.S find on a thread's stack. Tools and runtimes of different
// releases share this layout, so it never changes.
#pragma once

#include <cstdint>

namespace ftrace {

// It ends where the thread's red zone begins.
struct ResumeFrame {
  static constexpr uint64_t kMark = 0x656d757365724646;

  uint64_t signal_mask;
  uint64_t r15, r14, r13, r12, r11, r10, r9, r8;
  uint64_t rdi, rsi, rbp, rbx, rdx, rcx, rax;
  uint64_t flags;
  uint64_t rip;
  uint64_t mark;  // By this a tool finds `rip`, when the code there is about to move.
};

// It lies at the top of the stack that `call_and_return` is given.
struct BorrowedStack {
  uint32_t user;  // The id of the thread that runs on it, or 0.
  uint32_t has_returned;
  uint64_t unused;
};

// ftrace_call_on_stack() begins a stack with this word, and above it the address of the old one.
inline constexpr uint64_t kStackLinkMark = 0x6b6e694c;

}  // namespace ftrace
