// Searches for a substring that stay linear on any text.
#pragma once

#include <stddef.h>

#include "libc/base/numbers.h"

namespace libc {

struct Suffix {
  size_t start;
  size_t period;
};

// The suffix that sorts last, or with `reversed` the one that would if the alphabet ran backwards.
template <class Char, class Fold>
Suffix greatest_suffix(const Char* needle, size_t size, bool reversed, Fold fold) {
  Suffix best = {0, 1};
  for (size_t rival = 1, matched = 0; rival + matched < size;) {
    const auto ours = fold(needle[best.start + matched]);
    const auto theirs = fold(needle[rival + matched]);
    if (ours == theirs) {
      if (++matched != best.period) continue;
      rival += best.period;
    } else if ((theirs < ours) != reversed) {
      rival += matched + 1;
      best.period = rival - best.start;
    } else {
      best = {rival++, 1};
    }
    matched = 0;
  }
  return best;
}

// Crochemore and Perrin's algorithm. The needle is cut at a point such that a mismatch to the right
// of it lets the search move past all that matched, and one to the left by a whole period.
// Characters are equal if `fold` makes them so.
template <class Char, class Fold>
const Char* search_two_way(const Char* text, size_t length, const Char* needle, size_t size,
                           Fold fold) {
  if (size == 0) return text;
  if (size > length) return nullptr;
  const Suffix forward = greatest_suffix(needle, size, false, fold);
  const Suffix backward = greatest_suffix(needle, size, true, fold);
  auto [cut, period] = forward.start > backward.start ? forward : backward;
  bool periodic = true;
  for (size_t i = 0; i < cut && periodic; i++)
    periodic = fold(needle[i]) == fold(needle[i + period]);
  if (!periodic) period = max(cut, size - cut) + 1;

  size_t known = 0;  // how much of the needle is known to match at `at`
  for (size_t at = 0; at <= length - size;) {
    size_t right = max(cut, known);
    while (right < size && fold(needle[right]) == fold(text[at + right])) right++;
    if (right < size) {
      at += right - cut + 1;
      known = 0;
      continue;
    }
    size_t left = cut;
    while (left > known && fold(needle[left - 1]) == fold(text[at + left - 1])) left--;
    if (left <= known) return text + at;
    at += period;
    known = periodic ? size - period : 0;
  }
  return nullptr;
}

constexpr size_t kLongerThanText = -1;

// A needle's length. It reads little more of the needle than there is of the text.
template <class Char, class Measure>
LIBC_INLINE size_t measure_needle(const Char* text, const Char* needle, Measure measure) {
  for (size_t limit = 256;; limit *= 2) {
    if (const size_t size = measure(needle, limit); size < limit) return size;
    if (measure(text, limit) < limit) return kLongerThanText;
  }
}

// Searches a terminated text for a needle of `size` characters. The text is measured a window at a
// time, so an early match in a long one is cheap, and each window is still in the cache when it is
// searched.
template <class Char, class Measure, class Search>
LIBC_INLINE Char* search_windows(const Char* text, size_t size, Measure measure, Search search) {
  for (size_t window = 2 * size + 256;; window = min(2 * window, 8 * size + (16 << 10))) {
    const size_t length = measure(text, window);
    const Char* found = search(text, length);
    if (found || length < window) return const_cast<Char*>(found);
    text += length - size + 1;
  }
}

}  // namespace libc
