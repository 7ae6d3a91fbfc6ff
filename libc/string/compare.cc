// Comparing strings, with and without regard to case.

#include <string.h>

#include "libc/base/ascii.h"
#include "libc/x86_64/avx2.h"
#include "libc/x86_64/vector.h"

using namespace libc;

namespace {

template <bool kIgnoresCase>
LIBC_INLINE int difference(char a, char b) {
  const unsigned char left = a;
  const unsigned char right = b;
  return kIgnoresCase ? to_lower(left) - to_lower(right) : left - right;
}

// The lanes in which the strings differ or end.
template <bool kIgnoresCase>
LIBC_INLINE unsigned stops_in(const char* a, const char* b) {
  using Unsigned [[gnu::vector_size(kVectorSize)]] = unsigned char;
  const Vector left = load<Vector>(a);
  Vector changed = left ^ load<Vector>(b);
  // The sum moves the letters to the 26 lowest signed values.
  const auto moved =
      reinterpret_cast<Vector>(reinterpret_cast<Unsigned>(left | 0x20) + uint8_t{128 - 'a'});
  if (kIgnoresCase) changed &= ~(reinterpret_cast<Vector>(moved < char{-128 + 26}) & 0x20);
  return (equal_lanes(changed, Vector{}) ^ kAllLanes) | equal_lanes(left, Vector{});
}

template <bool kIgnoresCase>
LIBC_INLINE int compare(const char* a, const char* b, size_t limit) {
  size_t at = 0;
  while (at < limit) {
    if (fits_in_page(a + at) && fits_in_page(b + at)) [[likely]] {
      const unsigned stops = stops_in<kIgnoresCase>(a + at, b + at);
      at += stops ? first_lane(stops) : kVectorSize;
      if (stops) break;
    } else {
      if (a[at] == '\0' || difference<kIgnoresCase>(a[at], b[at]) != 0) break;
      at++;
    }
    if (at >= avx2::kWidth && avx2::is_usable()) {
      at = (kIgnoresCase ? avx2::first_difference_but_case : avx2::first_difference)(a, b, at,
                                                                                     limit);
      break;
    }
  }
  return at < limit ? difference<kIgnoresCase>(a[at], b[at]) : 0;
}

}  // namespace

int strcmp(const char* a, const char* b) { return compare<false>(a, b, SIZE_MAX); }
int strncmp(const char* a, const char* b, size_t limit) { return compare<false>(a, b, limit); }
int strcasecmp(const char* a, const char* b) { return compare<true>(a, b, SIZE_MAX); }
int strncasecmp(const char* a, const char* b, size_t limit) { return compare<true>(a, b, limit); }

// A run of digits counts as a number, or as a fraction if it begins with a zero.
int strverscmp(const char* a, const char* b) {
  size_t at = 0;
  while (a[at] == b[at] && a[at]) at++;
  const int by_bytes = difference<false>(a[at], b[at]);
  size_t start = at;
  while (start != 0 && is_digit(a[start - 1])) start--;
  if (by_bytes == 0 || (start == at && !(is_digit(a[at]) && is_digit(b[at])))) return by_bytes;
  if (a[start] == '0' || b[start] == '0') {
    while (start != at && a[start] == '0') start++;
    // After nothing but zeros, the run that goes on is the smaller.
    return start == at && is_digit(a[at]) != is_digit(b[at]) ? is_digit(b[at]) - is_digit(a[at])
                                                             : by_bytes;
  }
  while (is_digit(a[at]) && is_digit(b[at])) at++;
  return is_digit(a[at]) ? 1 : is_digit(b[at]) ? -1 : by_bytes;
}
