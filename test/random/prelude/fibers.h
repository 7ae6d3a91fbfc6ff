// Fibers, which switch by swapcontext() or by hand, as the run has chosen. They yield to the thread
// or straight to each other, move between threads, and may be dropped before they have ended.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include "test/random/prelude/walk.h"

struct Context {
  ucontext_t by_libc;
  void* by_hand;  // Its stack pointer.
};

struct Fiber {
  static constexpr size_t kStackBytes = 3 << 20;

  Walk* owner;  // It changes only when a thread starts or is joined.
  char* stack;  // Null if the fiber has not begun.
  bool is_mapped;
  bool has_ended;
  uint16_t depth;  // How many calls were open when it stopped.
  Context context;
  OpenCalls open;
};

constexpr int kFibers = 6;
static Fiber fibers[kFibers];
static Context homes[kMaxThreads];
static bool switches_by_hand;

extern "C" void switch_by_hand(void** from, void* to);
asm(R"(
  .pushsection .text
switch_by_hand:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection)");

// clang does not always inline this, and then it must stay out of the trace.
#if defined(__clang__) && !defined(__FTRACE__)
UNTRACED void switch_to(Context& from, Context& to) {
  UNPLANNED();
#else
INLINED void switch_to(Context& from, Context& to) {
#endif
  if (switches_by_hand) {
    switch_by_hand(&from.by_hand, to.by_hand);
  } else {
    swapcontext(&from.by_libc, &to.by_libc);
  }
}

INLINED Context& home() { return homes[walk - walks]; }

// Its calls count as suspended until it resumes.
INLINED void mark_open_calls(Fiber& fiber, Fate fate) {
  for (int i = 0; i < fiber.depth; i++) fiber.open[i]->fate = fate;
}

INLINED void stop_fiber(Fiber& fiber, uint16_t depth) {
  fiber.depth = depth;
  mark_open_calls(fiber, Fate::kSuspended);
}

INLINED void run_next(Fiber& fiber) {
  walk->fiber = &fiber;
  walk->open = fiber.open;
  mark_open_calls(fiber, Fate::kReturned);
  for (int i = 0; i < fiber.depth; i++) {
    const uint16_t depth = walk->fiber_depth + i;
    add_note({fiber.open[i]->function, depth, Fate::kUnknown, false, true, fiber.open[i]->period});
  }
}

INLINED void end_fiber(uint16_t depth) {
  Fiber& fiber = *walk->fiber;
  fiber.has_ended = true;
  stop_fiber(fiber, depth);
  switch_to(fiber.context, home());
}

TRACED void fiber_yield(Place at);

// It either returns to untraced code, or leaves for good from inside.
TRACED void fiber_main(bool returns) {
  note(kFiberMain, 0);
  const Place at = {nullptr, 1, 0, 0, 5, false, true};
  for (int i = 1 + below(4); i > 0; i--) {
    mix(any_function()(at, 9, 10));
    if (one_in(2)) fiber_yield(at);
  }
  if (!returns) end_fiber(1);
  mix(1);
}

UNTRACED void fiber_entry() {
  UNPLANNED();
  fiber_main(one_in(2));
  end_fiber(0);
}

UNTRACED void begin_fiber(Fiber& fiber) {
  UNPLANNED();
  fiber.is_mapped = one_in(2);
  fiber.stack =
      static_cast<char*>(fiber.is_mapped ? mmap(nullptr, Fiber::kStackBytes, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                         : malloc(Fiber::kStackBytes));
  fiber.has_ended = false;
  fiber.depth = 0;
  if (switches_by_hand) {
    // Six registers, where to go, and a return address that ends a backtrace.
    void** frame = reinterpret_cast<void**>(fiber.stack + Fiber::kStackBytes) - 8;
    frame[6] = reinterpret_cast<void*>(fiber_entry);
    frame[7] = nullptr;
    fiber.context.by_hand = frame;
    return;
  }
  ucontext_t& context = fiber.context.by_libc;
  getcontext(&context);
  context.uc_stack = {fiber.stack, 0, Fiber::kStackBytes};
  if (one_in(2)) {
    makecontext(&context, fiber_entry, 0);
  } else {
    makecontext(&context, reinterpret_cast<void (*)()>(fiber_main), 1, 0);
  }
}

INLINED void drop_fiber(Fiber& fiber) {
  fiber.is_mapped ? static_cast<void>(munmap(fiber.stack, Fiber::kStackBytes)) : free(fiber.stack);
  fiber.stack = nullptr;
}

// `at` is the place of the callees of the function that yields.
INLINED void yield_here(Place at) {
  Fiber& fiber = *walk->fiber;
  Fiber& other = fibers[below(kFibers)];
  stop_fiber(fiber, at.depth);
  const bool goes_straight_on = other.owner == walk && &other != &fiber && other.stack != nullptr;
  if (goes_straight_on) run_next(other);
  switch_to(fiber.context, goes_straight_on ? other.context : home());
}

TRACED void fiber_yield(Place at) {
  note(kYield, at.depth++);
  yield_here(at);
  mix(2);
}

// Between two fibers it has no event of its own, unless the libc has sleds. So it never runs the
// same one twice in a row, which no trace could tell from one run.
TRACED void run_fibers(Place at, void (*and_then)()) {
  note(kRunFibers, at.depth++);
  const Fiber* last = nullptr;
  for (int i = 1 + below(5); i > 0; i--) {
    Fiber& fiber = fibers[below(kFibers)];
    if (fiber.owner != walk || &fiber == last) continue;
    if (fiber.stack != nullptr && one_in(12)) drop_fiber(fiber);
    if (fiber.stack == nullptr) begin_fiber(fiber);
    walk->fiber_depth = at.depth;
    run_next(fiber);
    switch_to(home(), fiber.context);
    last = walk->fiber;
    if (last->has_ended) drop_fiber(*walk->fiber);
    walk->fiber = nullptr;
    walk->fiber_depth = 0;
    walk->open = walk->own_open;
  }
  if (and_then != nullptr) and_then();
  mix(3);
}

static bool has_fibers;

// In a fiber it yields, and elsewhere it runs some.
INLINED void switch_from(Place at, void (*and_then)() = nullptr) {
  if (!at.may_switch || !has_fibers) return;
  if (walk->fiber == nullptr) {
    run_fibers(at, and_then);
  } else if (one_in(2)) {
    fiber_yield(at);
  } else {
    // The log has no line for a yield, so this call shows at what depth the fiber has stopped.
    mix(kLeaf(at, 0, 0));
    yield_here(at);
  }
  mix(4);
}

INLINED void hand_over_fibers(Walk& from, Walk& to, bool all) {
  for (Fiber& fiber : fibers) {
    if (fiber.owner == &from && (all || one_in(3))) fiber.owner = &to;
  }
}
