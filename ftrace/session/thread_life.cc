#include "ftrace/session/thread_life.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/dispatch.h"
#include "ftrace/session/own_signal_stack.h"
#include "ftrace/session/registry.h"

namespace ftrace {
namespace {

[[gnu::always_inline]] inline uintptr_t here() { return address_of(__builtin_frame_address(0)); }

Thread* adopt() {
  // A signal handler may have adopted the thread already.
  if (this_thread != &no_thread) return this_thread;
  const HomeStack home = HomeStack::find(host.main_stack_top);
  Thread* thread = Registry().acquire_thread(home);
  if (thread == nullptr) return nullptr;
  // This calls the libc, which may be traced. Its events are dropped until the thread has state.
  if (host.watch_thread != nullptr) {
    ftrace_call_foreign(host.watch_thread, thread, arch::best_vector_save());
  }
  this_thread.set(*thread);
  provide_signal_stack();
  return thread;
}

// The child has the parent's memory and TLS, and must leave the parent's calls as they are.
Thread* adopt_vfork_child(Thread& parent) {
  Registry registry;
  Thread* child = registry.acquire_thread(parent.home);
  if (child == nullptr) return nullptr;
  child->is_vfork_child = true;
  registry.update_traces(*child);
  for (size_t slot = 0; slot < kMaxTraces; slot++) {
    ThreadTrace* ours = child->traces[slot];
    ThreadTrace* theirs = parent.traces[slot];
    if (ours != nullptr && theirs != nullptr && &ours->session() == &theirs->session()) {
      ours->inherit(*theirs);
    }
  }
  return child;
}

void end_vfork(Thread& parent) {
  run_session_work([&] {
    Thread* child = parent.vfork_child;
    if (child != nullptr && child->epoch == process_epoch()) {
      child->tid = 0;  // It is gone for our purposes, even if it lives on as another program.
      Registry().mark_ending(*child);
    }
    parent.vfork_child = nullptr;
    parent.vfork_stack_pointer = 0;
    is_in_vfork = false;
    parent.generation = Thread::kOutOfDate;
  });
}

Thread* find_after_vfork(Thread& parent, uintptr_t stack_pointer) {
  if (sys::pid() != parent.pid && !Registry::has_forked()) {
    if (parent.vfork_child == nullptr) {
      CriticalSection::run([&] { parent.vfork_child = adopt_vfork_child(parent); });
    }
    return parent.vfork_child;
  }
  // Further down the stack, this may be a signal handler that runs before the system call.
  if (parent.vfork_child != nullptr ||
      stack_pointer + arch::kSmallestSignalFrame > parent.vfork_stack_pointer) {
    end_vfork(parent);
  }
  return &parent;
}

// The writers may open and write files, so they start after the Registry's lock is released.
void follow_sessions(Thread& thread) {
  SessionSnapshot snapshots[kMaxTraces] = {};
  FastChoice fast;
  {
    Registry registry;
    registry.update_traces(thread);
    thread.generation = registry.generation();
    fast = registry.fast_choice();
    for (size_t slot = 0; slot < kMaxTraces && registry.is_traced(thread); slot++) {
      if (thread.traces[slot] == nullptr) continue;
      Session& session = thread.traces[slot]->session();
      snapshots[slot] = {session.trace().state, session.wanted(), session.following_calls()};
    }
  }
  ThreadTrace** running = thread.running;
  for (size_t slot = 0; slot < kMaxTraces; slot++) {
    ThreadTrace* trace = thread.traces[slot];
    if (trace == nullptr) continue;
    trace->calls().is_vfork_child = thread.is_vfork_child;
    trace->follow(snapshots[slot], thread.home);
    if (trace->is_running()) *running++ = trace;
  }
  *running = nullptr;
  // The end of an earlier trace may have removed the thread's signal stack.
  if (running != thread.running && !thread.is_vfork_child) provide_signal_stack();
  const ThreadTrace& resident = thread.resident();
  const bool is_fast = fast.pipeline != 0 && thread.vfork_stack_pointer == 0 &&
                       thread.traces[fast.slot] == &resident && resident.is_running() &&
                       resident.shape().outputs == fast.outputs;
  thread.key = is_fast ? thread.generation : ReentryGuard::kNoKey;
}

}  // namespace

Thread* find_thread(uintptr_t stack_pointer) {
  Thread* thread = this_thread;
  if (thread != &no_thread) return find_after_vfork(*thread, stack_pointer);
  if (!Registry::has_sessions()) return nullptr;
  run_session_work([&] { thread = adopt(); });
  return thread;
}

void refresh_thread(Thread& thread) {
  run_session_work([&] { follow_sessions(thread); });
}

void adopt_calling_thread() { handle_event({EventKind::kNone, {here()}}); }

void fiber_begins(const stack_t& stack) {
  if (!Registry::has_sessions()) return;
  const StackRange range = {address_of(stack.ss_sp), address_of(stack.ss_sp) + stack.ss_size};
  handle_event({.kind = EventKind::kNewStack, .at = {here()}, .payload = bytes_of(range)});
}

void thread_ends() {
  if (this_thread == &no_thread || Registry::is_abandoned()) return;
  handle_event({EventKind::kThreadEnd, {here()}});
  abandon_interrupted_event();
  run_session_work([] {
    if (this_thread->epoch == process_epoch()) Registry().mark_ending(*this_thread);
  });
}

// This puts the child's lines after the parent's, and a parent that leaves at once loses none. It
// does not queue behind a thread that is waiting for the reader.
void before_fork() {
  if (is_in_vfork && !Registry::is_borrowed_memory()) adopt_calling_thread();
  if (!Registry::has_sessions() || Registry::has_forked()) return;
  CriticalSection::run([] {
    for (const SessionRef& session : Sessions()) {
      const OutputFile* stream = session->stream();
      if (stream == nullptr || !stream->is_waiting()) session->flush();
    }
  });
}

void before_vfork(uintptr_t stack_pointer) {
  if (!Registry::has_sessions()) return;
  adopt_calling_thread();
  Thread& thread = *this_thread;
  if (&thread == &no_thread) return;
  before_fork();
  thread.vfork_stack_pointer = stack_pointer;
  is_in_vfork = true;
  thread.key = ReentryGuard::kNoKey;
  thread.guard.set_key(thread.key);
}

}  // namespace ftrace
