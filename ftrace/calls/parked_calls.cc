#include "ftrace/calls/parked_calls.h"

#include <algorithm>
#include <utility>

#include "ftrace/base/system.h"

namespace ftrace {

ParkedCalls::Run& ParkedCalls::slot_of(uintptr_t stack_pointer) const {
  // Fibonacci hashing spreads evenly spaced stacks evenly.
  return runs_[stack_pointer / Frame::kNearBytes * 0x9e3779b97f4a7c15 >> (64 - kSlotBits)];
}

void ParkedCalls::park(Frames frames) {
  if (runs_ == nullptr) runs_ = reinterpret_cast<Run*>(sys::map(kBytes));
  if (runs_ == nullptr) return;
  Run& run = slot_of(frames.back().stack_pointer);
  size_t count = 0;
  for (const Frame& frame : frames.last(std::min(frames.size(), kMaxCalls))) {
    run.calls[count++] = {frame.stack_pointer, frame.return_address, frame.function,
                          frame.stack_bytes};
  }
  run.count = count;
}

std::span<const ParkedCall> ParkedCalls::take(uintptr_t stack_pointer) {
  if (runs_ == nullptr) return {};
  constexpr uintptr_t kNear = Frame::kNearBytes;
  for (const uintptr_t probe : {stack_pointer, stack_pointer + kNear, stack_pointer - kNear}) {
    Run& run = slot_of(probe);
    if (run.count != 0 &&
        run.calls[run.count - 1].stack_pointer + kNear - stack_pointer < 2 * kNear) {
      return {run.calls, std::exchange(run.count, 0)};
    }
  }
  return {};
}

void ParkedCalls::clear() { sys::unmap(std::exchange(runs_, nullptr), kBytes); }

}  // namespace ftrace
