// A walk up the calling thread's stack by the unwind tables.
#pragma once

#include <cstdint>
#include <utility>

#include "ftrace/arch/code.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/system.h"
#include "ftrace/calls/frame.h"
#include "ftrace/program/module.h"

namespace ftrace {

// It starts from the return address in `slot`, with the tables of a function's module.
struct Unwinder {
  static constexpr uintptr_t kNotRead = UINTPTR_MAX;

  // With this, it goes on into other traced modules. --ftrace-budget sets it, for that may hide any
  // call.
  using Finder = const Function*(uintptr_t address);
  static inline constinit Finder* function_around = nullptr;
  // And with this into any module, if it `goes_anywhere`.
  using ImageFinder = Image(uintptr_t address);
  static inline constinit ImageFinder* image_around = nullptr;

  Unwinder(const Function& function, const Position& at, uintptr_t first_slot) : slot(first_slot) {
    if (!at.is_current || at.registers == nullptr || function.module == nullptr ||
        !function.module->is_linked) {
      return;
    }
    image = &function.module->image;
    frame_pointer = at.registers->frame_pointer();
  }

  bool has_ended() const { return return_address == 0 || return_address == host.context_start; }

  // Reads `return_address` and goes on to the next slot. False if the tables do not lead there.
  bool step() {
    using arch::Registers;
    return_address = kNotRead;
    if (image == nullptr || !reaches(slot)) return false;
    if (saved != 0) frame_pointer = reaches(saved) ? load<uintptr_t>(saved) : 0;
    return_address = in_own_function(load<uintptr_t>(slot));
    if (has_ended()) return false;
    if (function_around != nullptr && image->code_from(return_address).empty()) {
      if (const Function* caller = function_around(return_address - 1))
        image = &caller->module->image;
    }
    if (goes_anywhere && image_around != nullptr && image->code_from(return_address).empty())
      image = &(other_image = image_around(return_address));
    const FrameRule rule =
        image->unwind_entry(return_address - 1)
            .rule_at(return_address - 1, {Registers::kStackPointer, sizeof slot});
    const bool has_frame_pointer = rule.dwarf_register == Registers::kFramePointer;
    if (!has_frame_pointer && rule.dwarf_register != Registers::kStackPointer) return false;
    const uintptr_t frame = (has_frame_pointer ? frame_pointer : slot + sizeof slot) + rule.offset;
    const uintptr_t next = arch::entry_stack_pointer(frame);
    saved = rule.saved_frame_pointer != 0 ? frame - rule.saved_frame_pointer * sizeof slot : 0;
    return std::exchange(slot, next) < next;
  }

  // A word that is not aligned might straddle two pages.
  bool reaches(uintptr_t word) {
    if (word % sizeof word != 0 ||
        ((word ^ last_read) >= arch::kPageBytes && !sys::is_readable(word)))
      return false;
    last_read = word;
    return true;
  }

  uintptr_t slot;
  bool goes_anywhere = false;
  const Image* image = nullptr;
  Image other_image;
  uintptr_t frame_pointer = 0;
  uintptr_t saved = 0;  // Where the next frame's pointer is, if it is not the same.
  uintptr_t last_read = slot;
  uintptr_t return_address = kNotRead;
};

}  // namespace ftrace
