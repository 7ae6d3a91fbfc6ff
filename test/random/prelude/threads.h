// Threads, and the signals that they raise.
#pragma once

#include "test/random/prelude/fibers.h"

static int thread_count = 1;
static volatile int unjoined_threads;

void* on_thread_1(void* argument);

// The libc says that syscall() never throws, but a handler may end the thread from inside it.
static long (*volatile system_call)(long, ...) = syscall;

// SIGUSR1's handler runs on the thread's stack, and SIGUSR2's on a stack of its own.
INLINED void raise_and_call(int signal, Callee callee, Place at) {
  at.catch_depth = 0;
  at.may_switch = false;
  walk->on_signal = {callee, at};
  walk->is_busy = true;
  system_call(SYS_tgkill, getpid(), walk->header.tid, signal);
}

TRACED void on_signal_0(int) {
  Call call = walk->on_signal;
  note(kOnSignal, call.at.depth++);
  walk->is_busy = false;
  mix(call.callee(call.at, 3, 4));
}

INLINED void begin_walk(Walk& own) {
  own.header.tid = syscall(SYS_gettid);
  own.open = own.own_open;
  const stack_t stack = {own.signal_stack, 0, sizeof own.signal_stack};
  sigaltstack(&stack, nullptr);
  thread_walk = &own;
}

INLINED void join(Walk& other) {
  if (other.thread == pthread_t()) return;
  pthread_join(other.thread, nullptr);
  other.thread = {};
  if (other.header.cut == Cut::kNone) mix(other.checksum);
  hand_over_fibers(other, *walk, true);
  unjoined_threads = unjoined_threads - 1;
}

// Only the main thread starts others, which keeps a run the same each time. Null if it may not.
INLINED Walk* make_walk(Callee callee) {
  if (!walk->is_main || thread_count == kMaxThreads) return nullptr;
  unjoined_threads = unjoined_threads + 1;
  // A signal handler may have forked since the first test, in which case this is now the child.
  if (!walk->is_main) return nullptr;
  Walk& other = walks[thread_count++];
  other.random = below(UINT32_MAX);
  other.fuel = 1000;
  other.may_throw = true;
  other.first = {callee, {nullptr, 0, 0, 0, 8, true, true}};
  return &other;
}

INLINED void launch(Walk& other, void* (*function)(void*)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, Walk::kStackBytes);
  if (pthread_create(&other.thread, &attributes, function, &other) != 0) abort();
}

INLINED void start_thread(Callee callee) {
  Walk* other = walk->fiber == nullptr ? make_walk(callee) : nullptr;
  if (other == nullptr) return;
  const bool waits = one_in(2);
  hand_over_fibers(*walk, *other, waits);
  launch(*other, on_thread_1);
  if (waits) join(*other);
}

// The thread may take up a fiber before this one has had an event to show that it has left it.
UNTRACED void start_any_thread() {
  UNPLANNED();
  start_thread(any_function());
}

TRACED void* on_thread_1(void* argument) {
  begin_walk(*static_cast<Walk*>(argument));
  Call call = walk->first;
  note(kOnThread, call.at.depth++);
  switch_from(call.at);
  for (; walk->fuel > 0; call.callee = any_function()) mix(call.callee(call.at, 5, 6));
  return nullptr;
}
