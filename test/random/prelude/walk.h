// A thread's walk through the generated functions, and the account that it keeps.
//
// Each function is told its depth by its caller, so the account owes nothing to stack pointers.
// The helpers here are inlined or have no sleds, and make no call of their own in the trace.
#pragma once

#include <ftrace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "test/random/account.h"

#define TRACED __attribute__((noinline))
#define UNTRACED FTRACE_NEVER __attribute__((noinline))
#define INLINED FTRACE_NEVER inline __attribute__((always_inline))

// In the body of an UNTRACED function, this does for a plan what FTRACE_NEVER does for the drivers:
// the planner leaves alone what it cannot decode.
#ifdef __FTRACE__
#define UNPLANNED()
#else
#define UNPLANNED() asm volatile("jmp 1f; .byte 0x06; 1:")
#endif

using namespace ftrace::test;

struct Landing {
  sigjmp_buf buffer;
  uint16_t depth;
};

// Where a call is made. It travels in two registers, so that tail calls are possible.
struct Place {
  Landing* landing;      // for longjmp; null if there is none, or a destructor is in the way
  uint16_t depth;        // of the function that receives this, within its fiber if it has one
  uint16_t catch_depth;  // of the callees of the nearest try block; 0 if none may be reached
  uint16_t recursions;   // still to make
  uint8_t levels;        // how many more calls may nest, besides recursions
  bool may_end_thread : 1;
  bool may_switch : 1;  // No library holds state that ties this call to its thread.
};

using Callee = uint64_t (*)(Place at, uint64_t x, double y);

struct Call {
  Callee callee;
  Place at;
};

struct Thrown {};

// The notes of the open calls on one stack, by depth.
using OpenCalls = Note * [1 << 13];

struct Fiber;

struct Walk {
  static constexpr uint32_t kMaxNotes = 1 << 16;
  static constexpr size_t kStackBytes = 4 << 20;

  uint64_t random;
  uint64_t checksum;
  int fuel;  // calls left before every function returns at once
  bool is_main;
  bool may_throw;
  volatile bool is_busy;  // It must not be forked now.
  Fiber* fiber;           // The running one, or null.
  uint16_t fiber_depth;   // That of its outermost call, or 0.
  Note** open;
  OpenCalls own_open;
  pthread_t thread;
  Call first;
  Call on_signal;
  ThreadHeader header;
  Note notes[kMaxNotes];
  char signal_stack[kStackBytes];
};

// The generated part.
extern const Callee kFunctions[];
extern const unsigned kFunctionCount;
extern const Callee kLeaf;

constexpr int kMaxThreads = 12;
static Walk walks[kMaxThreads];
static volatile uint8_t period;
extern "C" {
thread_local Walk* thread_walk;
}

// A compiler assumes that a function stays on one thread, and may cache a TLS address. A fiber may
// move to another thread, so this reads the variable afresh.
INLINED Walk* current_walk() {
  Walk* current;
  asm volatile("mov %%fs:thread_walk@tpoff, %0" : "=r"(current) : : "memory");
  return current;
}
#define walk current_walk()

INLINED uint32_t below(uint32_t limit) {
  uint64_t& random = walk->random;
  random = random * 6364136223846793005 + 1442695040888963407;
  return (random >> 33) % limit;
}

INLINED bool one_in(uint32_t count) { return below(count) == 0; }
INLINED Callee any_function() { return kFunctions[below(kFunctionCount)]; }
INLINED void mix(uint64_t value) { walk->checksum = (walk->checksum ^ value) * 0x100000001b3; }

INLINED void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// GCC moves what follows a call of this into a .cold piece.
UNTRACED __attribute__((cold)) void rarely() {
  UNPLANNED();
  mix(1);
}

INLINED Note* add_note(Note note) {
  Walk& own = *walk;
  if (own.header.notes == Walk::kMaxNotes) abort();
  own.notes[own.header.notes] = note;
  keep(&own);
  return &own.notes[own.header.notes++];
}

INLINED void note(uint16_t function, uint16_t depth) {
  const uint16_t in_thread = walk->fiber_depth + depth;
  walk->open[depth] = add_note({function, in_thread, Fate::kReturned, false, false, period});
}

// Makes the call that was noted last a long one: 100 us on a 5 GHz clock, and more on a slower.
INLINED void dawdle() {
  walk->notes[walk->header.notes - 1].is_long = true;
  const uint64_t end = __builtin_ia32_rdtsc() + 500'000;
  while (__builtin_ia32_rdtsc() < end) continue;
}

INLINED void note_unwind(Place from, uint16_t depth) {
  for (; depth < from.depth; depth++) walk->open[depth]->fate = Fate::kUnwound;
}

// Turns `at` into the place of the function's callees. False if it is to make no calls.
INLINED bool enter(Place& at, uint16_t function) {
  note(function, at.depth++);
  if (walk->fuel % 701 == 0) dawdle();
  return --walk->fuel > 0 && at.levels-- != 0;
}

// For a call that has to return.
INLINED Place sealed(Place at) { return {nullptr, at.depth, 0, 0, at.levels, false, false}; }

INLINED Place catching(Place at) {
  at.catch_depth = at.depth;
  return at;
}

INLINED Place with_no_landing(Place at) {
  at.landing = nullptr;
  return at;
}

INLINED Place in_catch(Place at) {
  at.may_switch = false;
  return with_no_landing(at);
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
  if (at.catch_depth == 0 || !walk->may_throw) return;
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

// Makes its call when the scope ends, however that happens.
struct Guard {
  INLINED ~Guard() { mix(call.callee(sealed(call.at), 1, 2)); }
  Call call;
};
