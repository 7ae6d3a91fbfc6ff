// What the runtime keeps for one thread, whatever sessions there are. The fast paths reach it
// through one thread-local pointer.
#pragma once

#include <csignal>
#include <cstdint>

#include "ftrace/abi/control.h"
#include "ftrace/base/bytes.h"
#include "ftrace/calls/reentry_guard.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {

struct alignas(64) Thread {
  static constexpr uint64_t kOutOfDate = ProcessPage::kNever;

  // The memory for one trace follows it. That is the trace that the fast paths serve.
  ThreadTrace& resident() { return *reinterpret_cast<ThreadTrace*>(this + 1); }

  ReentryGuard guard;
  const Thread* self = this;  // If this differs, the program has overwritten this memory.
  uint64_t key = ReentryGuard::kNoKey;
  uint64_t generation = kOutOfDate;  // That of the ProcessPage, when it last read the sessions.

  // By each session's slot. They change only under the Registry's lock.
  ThreadTrace* traces[kMaxTraces] = {};
  ThreadTrace* running[kMaxTraces + 1] = {};  // Those that are on, and then a null.
  uint32_t lacking_traces = 0;  // A bit for each slot whose trace it had no memory for.

  uint32_t epoch = 0;  // Of the process whose list it is in.
  uint32_t pid = 0;
  uint32_t tid = 0;
  HomeStack home = {};
  // The runtime's signal stack. A handler of the program's with SA_ONSTACK is also delivered here
  // if the program has set no signal stack.
  stack_t signal_stack = {};

  // Around vfork: the parent's stack pointer, and the state that its child uses meanwhile.
  uintptr_t vfork_stack_pointer = 0;
  Thread* vfork_child = nullptr;
  bool is_vfork_child = false;

  // The signals that are blocked only until the guard is released (control/postponing.h).
  std::atomic<sys::SignalSet> postponed_signals = 0;
  uint32_t disowned_in = 0;  // The epoch of the child in which disown_interrupted_event() has run.

  bool is_ending = false;
  Thread* next = nullptr;
  Thread* next_ending = nullptr;
};

// A thread that has no state yet points at this one, and has no seal.
[[gnu::visibility("hidden")]] extern Thread no_thread;

// Thread-local memory is the program's, and a memory tester may fill it with a pattern for a while.
// So the pointer has a seal beside it, and is not followed unless the two agree.
class ThreadPointer {
 public:
  static constexpr uintptr_t kSeal = 0x5ea1ed00;

  bool is_sealed() const { return address_of(thread_) + kSeal == seal_; }
  Thread& sealed() const { return *thread_; }

  operator Thread*() const { return is_sealed() || thread_ == &no_thread ? thread_ : search(); }
  Thread* operator->() const { return *this; }
  void set(Thread& thread) {
    thread_ = &thread;
    seal_ = address_of(&thread) + kSeal;
  }

 private:
  static Thread* search();

  Thread* thread_ = &no_thread;
  uintptr_t seal_ = 0;
};

[[gnu::visibility("hidden"), gnu::tls_model("initial-exec")]]  //
extern constinit thread_local ThreadPointer this_thread asm("__ftrace_thread");

}  // namespace ftrace
