// What the runtime keeps for one thread, whatever sessions there are. The fast paths reach it
// through the runtime's only thread-local variable.
#pragma once

#include <csignal>
#include <cstdint>

#include "ftrace/abi/control.h"
#include "ftrace/calls/reentry_guard.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {

struct Thread {
  static constexpr uint64_t kOutOfDate = UINT64_MAX;

  ReentryGuard guard;
  ThreadTrace* fast_trace = nullptr;  // The one that the fast paths serve while the key fits.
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
  // A handler of the program's that asks for a signal stack and has set none runs on this too.
  stack_t signal_stack = {};

  // Around vfork: the parent's stack pointer, and the state that its child uses meanwhile.
  uintptr_t vfork_stack_pointer = 0;
  Thread* vfork_child = nullptr;
  bool is_vfork_child = false;

  bool is_ending = false;
  Thread* next = nullptr;
  Thread* next_ending = nullptr;
};

// A thread that has no state yet points at this one, whose guard is always held.
[[gnu::visibility("hidden")]] extern Thread no_thread;
[[gnu::visibility("hidden"),
  gnu::tls_model("initial-exec")]] extern constinit thread_local Thread* this_thread;

}  // namespace ftrace
