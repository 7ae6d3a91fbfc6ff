// A value plan's steps, in the form in which the hand-written stubs (tuned_values.h) run them.
#pragma once

#include <cstdint>
#include <iterator>

#include "ftrace/abi/value_plan.h"

namespace ftrace::arch {

struct RegisterPuts {
  // No block has room for so many bytes, so the stub declines the event.
  static constexpr uint32_t kOtherSteps = 1 << 30;

  struct Put {
    uint8_t bytes;  // 0 ends the list.
    int8_t place;   // Where the stub has saved the register, from its stack pointer.
  };

  // The stubs serve only steps that put argument or result registers as they are.
  void compile(const value_plan::Step* step, bool is_entry) {
    constexpr int8_t kPlaces[] = {-8, -8, -32, -24, -16, 0, -40, -48};
    uint32_t size = 0;
    for (Put* put = puts; step != nullptr && step->op != value_plan::Op::kEnd; step++) {
      const bool is_saved = is_entry ? step->a <= value_plan::kR9
                                     : step->a == value_plan::kRax || step->a == value_plan::kRdx;
      if (step->op != value_plan::Op::kRegister || step->put == 0 || !is_saved ||
          put + 1 == std::end(puts)) {
        record_bytes = kOtherSteps;
        return;
      }
      *put++ = {step->put, kPlaces[step->a]};
      size += 1 + step->put;
    }
    size += size % 2;
    record_bytes = size != 0 ? sizeof head + size : 0;
    head = size << 16;
  }

  uint32_t record_bytes;
  uint32_t head;  // The record's, but for its kind.
  Put puts[8];
};

}  // namespace ftrace::arch
