#include "ftrace/budget/hidden_calls.h"

#include <algorithm>
#include <span>
#include <utility>

#include "ftrace/base/bytes.h"

namespace ftrace {

// A survey goes outwards, so a recursion ends up with its outermost call. That may lack room at
// first, and then takes the place of the innermost.
void HiddenCalls::add(Gauge& gauge, uintptr_t slot, uint64_t since, uint64_t now) {
  const std::span calls(calls_, count_);
  Call* call = std::to_address(std::ranges::find(calls, &gauge, &Call::gauge));
  if (call == calls_ + count_) {
    if (count_ < kMostCalls) {
      count_++;
    } else {
      call = std::to_address(std::ranges::min_element(calls, {}, &Call::slot));
    }
    call->slot = 0;
  }
  if (slot > call->slot) *call = {&gauge, slot, load<uintptr_t>(slot), now - std::min(since, now)};
  followed_at_ = now;
}

void HiddenCalls::forget_below(uintptr_t stack_pointer) {
  count_ = std::remove_if(calls_, calls_ + count_,
                          [&](const Call& call) { return call.slot < stack_pointer; }) -
           calls_;
}

// A return address may outlast its call, so one that is gone also ends the calls inside it.
void HiddenCalls::follow(uintptr_t stack_pointer, uint64_t now) {
  for (const Call& call : std::span(calls_, count_)) {
    if (call.slot >= stack_pointer && load<uintptr_t>(call.slot) != call.return_address)
      stack_pointer = call.slot + 1;
  }
  forget_below(stack_pointer);
  const uint64_t elapsed = now - std::min(std::exchange(followed_at_, now), now);
  for (Call& call : std::span(calls_, count_)) {
    const uint64_t paid = std::min(call.owed_ticks, elapsed);
    call.owed_ticks -= paid;
    call.gauge->long_ticks += elapsed + paid;
    call.gauge->known_until = now;
  }
}

}  // namespace ftrace
