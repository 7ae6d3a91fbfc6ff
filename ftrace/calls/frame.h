// The record of one open call, and the position on the stack at which an event happens.
#pragma once

#include <cstdint>
#include <span>

#include "ftrace/arch/cpu.h"
#include "ftrace/program/function.h"

namespace ftrace {

namespace arch {
class Registers;
}

struct Frame {
  // A call up to this far below its caller is assumed to be on the same stack, with no further
  // check.
  static constexpr uintptr_t kNearBytes = 8192;
  // The same on a fiber's stack, where another fiber's may be close by.
  static constexpr uintptr_t kNearBytesInFiber = 2048;
  // Past this many tail calls in a row, each takes the place of the one before.
  static constexpr size_t kMaxTailChain = 32;
  // This bit is flipped in `tail_target` after a further tail jump by a function that only another
  // session traces. No function has such an address, so no entry of this session's matches it.
  static constexpr uintptr_t kRelayed = uintptr_t{1} << 63;
  // The `start_ticks` of a hidden call at whose entry no --ftrace-if condition held.
  static constexpr uint64_t kFailedTest = UINT64_MAX;

  // Where the function's return address lies.
  uintptr_t return_slot() const { return arch::return_slot(stack_pointer); }

  // `site` is a return site, or 0 for the function's own exit.
  bool may_return_at(uintptr_t site) const { return site == 0 || site == return_address; }

  // As a stub sees it, which is the same at the function's entry and at its exits.
  uintptr_t stack_pointer;
  // While the slot holds this, the call has very likely not ended.
  uintptr_t return_address;
  const Function* function;
  uintptr_t tail_target;  // Where it has jumped, or 0. It may be kAnyTarget, or kRelayed.
  uint64_t start_ticks;   // Of its first entry, however often its fiber has stopped since.
  uint32_t stack_bytes;
  uint32_t rewind_to;    // --ftrace-min: its entry's offset in the block; 0 if it has to stay
  uint64_t stats_start;  // --ftrace-stats: its start, on a clock that stops while the tracer pauses
  uint64_t total_before;  // --ftrace-stats: its function's total when it began
};

static_assert(sizeof(Frame) == 64, "a depth is then a shift, and a frame one cache line");

// Outermost first.
using Frames = std::span<Frame>;

// Where an event happened.
struct Position {
  static constexpr uintptr_t kInRuntime = 1;

  uintptr_t stack_pointer;
  // False for an event that waited in a queue: the stack has moved on, and must not be read.
  bool is_current = true;
  bool enters_signal_handler = false;
  bool is_return = false;        // It is at a function's `ret`.
  uintptr_t interrupted_at = 0;  // For a handler, the stack pointer that the signal found, or 0.
  // The return site of this event, or 0. It only ends a call that returns there.
  uintptr_t return_site = 0;
  uintptr_t instruction = 0;  // The instruction that a signal has interrupted, kInRuntime, or 0.
  const arch::Registers* registers = nullptr;  // At a sled, for as long as the event is current.
  bool is_brief_exit = false;  // It may be a plan's return site, which follows the real exit.
};

}  // namespace ftrace
