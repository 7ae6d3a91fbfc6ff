// The fixed part of every random program: PROGRAM SEED ACCOUNT. The seed decides which branches
// are taken. It prints a checksum of every argument and result, and how often its timer ticked.
//
// Each function is told its depth by its caller, so the account owes nothing to stack pointers.
// The helpers here are inlined or have no sleds, and make no call of their own in the trace.
#pragma once

#include <fcntl.h>
#include <ftrace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "test/random/account.h"

#define TRACED __attribute__((noinline))
#define UNTRACED FTRACE_NEVER __attribute__((noinline))
#define INLINED FTRACE_NEVER inline __attribute__((always_inline))

using ftrace::test::Note;

struct Landing {
  sigjmp_buf buffer;
  uint16_t depth;
};

// Where a call is made. It travels in two registers, so that tail calls are possible.
struct Place {
  Landing* landing;      // for longjmp; null if there is none, or a destructor is in the way
  uint16_t depth;        // of the function that receives this
  uint16_t catch_depth;  // of the callees of the nearest try block; 0 if none may be reached
  uint16_t recursions;   // still to make
  uint8_t levels;        // how many more calls may nest, besides recursions
  bool may_end_thread;
};

using Callee = uint64_t (*)(Place at, uint64_t x, double y);

struct Call {
  Callee callee;
  Place at;
};

struct Thrown {};

struct Walk {
  static constexpr uint32_t kMaxNotes = 1 << 16;
  static constexpr size_t kStackBytes = 4 << 20;

  uint64_t random;
  uint64_t checksum;
  int fuel;  // calls left before every function returns at once
  bool is_main;
  pthread_t thread;
  Call first;
  Call on_signal;
  ftrace::test::ThreadHeader header;
  Note notes[kMaxNotes];
  char signal_stack[kStackBytes];
};

// The generated part.
extern const Callee kFunctions[];
extern const unsigned kFunctionCount;
extern const Callee kLeaf;
void on_signal_0(int);
void* on_thread_1(void* argument);

constexpr int kMaxThreads = 8;
static Walk walks[kMaxThreads];
static int thread_count = 1;
static thread_local Walk* walk;

INLINED uint32_t below(uint32_t limit) {
  walk->random = walk->random * 6364136223846793005 + 1442695040888963407;
  return (walk->random >> 33) % limit;
}

INLINED bool one_in(uint32_t count) { return below(count) == 0; }
INLINED Callee any_function() { return kFunctions[below(kFunctionCount)]; }
INLINED void mix(uint64_t value) { walk->checksum = (walk->checksum ^ value) * 0x100000001b3; }

INLINED void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// GCC moves what follows a call of this into a .cold piece.
UNTRACED __attribute__((cold)) void rarely() { mix(1); }

INLINED void note(uint16_t function, uint16_t depth, uint16_t abandoned = 0) {
  if (walk->header.notes == Walk::kMaxNotes) abort();
  walk->notes[walk->header.notes++] = {function, depth, abandoned, 0};
}

// Makes the call that was noted last a long one: 100 us on a 5 GHz clock, and more on a slower.
INLINED void dawdle() {
  walk->notes[walk->header.notes - 1].is_long = 1;
  const uint64_t end = __builtin_ia32_rdtsc() + 500'000;
  while (__builtin_ia32_rdtsc() < end) continue;
}

INLINED void note_unwind(Place from, uint16_t depth) { note(0, depth, from.depth - depth); }

// Turns `at` into the place of the function's callees. False if it is to make no calls.
INLINED bool enter(Place& at, uint16_t function) {
  note(function, at.depth++);
  if (walk->fuel % 701 == 0) dawdle();
  return --walk->fuel > 0 && at.levels-- != 0;
}

// For a call that has to return.
INLINED Place sealed(Place at) { return {nullptr, at.depth, 0, 0, at.levels, false}; }

// clang has no sled where a catch or a longjmp lands. A call from further down the stack may then
// be taken for a callee of the abandoned ones, unless a plain call has come first.
INLINED void before_going_deeper([[maybe_unused]] Place at) {
#ifdef __clang__
  mix(kLeaf(at, 0, 0));
#endif
}

INLINED Place catching(Place at) {
  at.catch_depth = at.depth;
  return at;
}

INLINED Place with_no_landing(Place at) {
  at.landing = nullptr;
  return at;
}

INLINED Place landing_at(Landing& landing, Place at) {
  at.landing = &landing;
  return at;
}

INLINED Place recursing(Place at, uint16_t times) {
  at.recursions = times;
  at.levels++;
  return at;
}

INLINED void throw_from(Place at) {
  if (at.catch_depth == 0) return;
  note_unwind(at, at.catch_depth);
  throw Thrown();
}

INLINED void jump_from(Place at) {
  if (at.landing == nullptr) return;
  note_unwind(at, at.landing->depth);
  siglongjmp(at.landing->buffer, 1);
}

INLINED void end_thread_from(Place at) {
  if (!at.may_end_thread) return;
  note_unwind(at, 0);
  pthread_exit(nullptr);
}

// SIGUSR1's handler runs on the thread's stack, and SIGUSR2's on a stack of its own.
INLINED void raise_and_call(int signal, Callee callee, Place at) {
  before_going_deeper(at);
  at.catch_depth = 0;
  at.may_end_thread = false;
  walk->on_signal = {callee, at};
  syscall(SYS_tgkill, getpid(), walk->header.tid, signal);
}

// Makes its call when the scope ends, however that happens.
struct Guard {
  INLINED ~Guard() {
    before_going_deeper(call.at);
    mix(call.callee(sealed(call.at), 1, 2));
  }
  Call call;
};

INLINED void begin_walk(Walk& own) {
  own.header.tid = syscall(SYS_gettid);
  const stack_t stack = {own.signal_stack, 0, sizeof own.signal_stack};
  sigaltstack(&stack, nullptr);
  walk = &own;
}

// Only the main thread starts others, which keeps a run the same each time.
INLINED void start_thread(Callee callee) {
  if (!walk->is_main || thread_count == kMaxThreads) return;
  Walk& other = walks[thread_count++];
  other.random = below(UINT32_MAX);
  other.fuel = 1500;
  other.first = {callee, {nullptr, 0, 0, 0, 8, true}};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, Walk::kStackBytes);
  if (pthread_create(&other.thread, &attributes, on_thread_1, &other) != 0) abort();
}

TRACED void on_signal_0(int) {
  Call call = walk->on_signal;
  note(0, call.at.depth++);
  mix(call.callee(call.at, 3, 4));
}

TRACED void* on_thread_1(void* argument) {
  begin_walk(*static_cast<Walk*>(argument));
  Call call = walk->first;
  note(1, call.at.depth++);
  for (; walk->fuel > 0; call.callee = any_function()) mix(call.callee(call.at, 5, 6));
  return nullptr;
}

// The timer's handler cuts in anywhere, the tracer included. It always makes these three calls.
static uint32_t tick_leaves;
TRACED void tick_leaf() { __atomic_fetch_add(&tick_leaves, 1, __ATOMIC_RELAXED); }

TRACED void tick_handler(int) {
  tick_leaf();
  tick_leaf();
}

INLINED void handle(int signal, void (*handler)(int), int flags) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = flags | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

INLINED void set_timer(int microseconds) {
  const itimerval timer = {{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

TRACED int main(int, char** argv) {
  begin_walk(walks[0]);
  walk->is_main = true;
  walk->random = strtoull(argv[1], nullptr, 10);
  walk->fuel = 6000;
  note(2, 0);
  handle(SIGUSR1, on_signal_0, SA_NODEFER);
  handle(SIGUSR2, on_signal_0, SA_NODEFER | SA_ONSTACK);
  handle(SIGALRM, tick_handler, one_in(2) ? SA_ONSTACK : 0);
  if (one_in(2)) set_timer(60 + below(100));
  while (walk->fuel > 0) mix(any_function()({nullptr, 1, 0, 0, 8, false}, 7, 8));

  for (int i = 1; i < thread_count; i++) {
    pthread_join(walks[i].thread, nullptr);
    mix(walks[i].checksum);
  }
  set_timer(0);
  const int account = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (int i = 0; i < thread_count; i++) {
    const ssize_t bytes = sizeof walks[i].header + walks[i].header.notes * sizeof(Note);
    if (write(account, &walks[i].header, bytes) != bytes) abort();
  }
  printf("%llx %u\n", static_cast<unsigned long long>(walk->checksum), tick_leaves / 2);
}
