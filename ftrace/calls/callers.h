// Recognises a function among the callers by a word on the stack, where it gives us no other sign.
#pragma once

#include <cstdint>

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"

namespace ftrace {

// The place of the first word that `matches` in the few small frames above `stack_pointer`, or 0.
template <typename Matches>
uintptr_t find_word_above(uintptr_t stack_pointer, Matches matches) {
  constexpr uintptr_t kFramesBytes = 512;
  const uintptr_t first = round_up(stack_pointer, sizeof(uintptr_t));
  const uintptr_t last = first + kFramesBytes;
  const uintptr_t end = sys::is_readable(last) ? last : round_down(last, arch::kPageBytes);
  for (uintptr_t place = first; place < end; place += sizeof place) {
    if (matches(place)) return place;
  }
  return 0;
}

// The place of the first word there that holds `mark` plus its own address, or 0.
inline uintptr_t find_mark_above(uintptr_t stack_pointer, uintptr_t mark) {
  return find_word_above(stack_pointer,
                         [=](uintptr_t place) { return load<uintptr_t>(place) == mark + place; });
}

// Whether those frames have a return address into the first `bytes` of `function`.
inline bool is_called_from(uintptr_t function, uintptr_t bytes, uintptr_t stack_pointer) {
  return find_word_above(stack_pointer, [=](uintptr_t place) {
           return load<uintptr_t>(place) - function - 1 < bytes;
         }) != 0;
}

}  // namespace ftrace
