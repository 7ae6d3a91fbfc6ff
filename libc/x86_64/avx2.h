// The inner loops of the string functions, for processors with AVX2. The processor is asked what it
// has only when one is first wanted.
#pragma once

#include <stddef.h>

#include "libc/x86_64/syscall.h"

namespace libc::avx2 {

constexpr size_t kWidth = 32;

enum : char { kUnknown, kAbsent, kPresent };
extern char support;
bool ask_processor();

LIBC_INLINE bool is_usable() {
  const char known = __atomic_load_n(&support, __ATOMIC_RELAXED);
  return known == kPresent || (known == kUnknown && ask_processor());
}

// The first index from `at` on where the strings differ or end, or at least `limit` if there is
// none. `at` is at least kWidth, and the strings are alike before it.
size_t first_difference(const char* a, const char* b, size_t at, size_t limit);
size_t first_difference_but_case(const char* a, const char* b, size_t at, size_t limit);

// The first index from `at` on where the byte is `first` or `second`, or at least `limit` if there
// is none. `at` is at least 2 * kWidth, and neither comes before it.
size_t first_of(const char* text, size_t at, size_t limit, char first, char second);

// Skips places at which `a` does not hold `first` or `b` does not hold `second`. It stops at one
// where both do, or near `count`, and reads nothing from there on.
size_t skip_to_pair(const char* a, const char* b, size_t count, char first, char second);

// strspn and strcspn. They return kLargeSet if the set has more than 16 members.
constexpr size_t kLargeSet = -1;
size_t span_inside(const char* text, const char* set);
size_t span_outside(const char* text, const char* set);

}  // namespace libc::avx2
