// Character classes, inline, for the libc's own loops.
#pragma once

#include "libc/x86_64/syscall.h"

namespace libc {

LIBC_INLINE constexpr bool in_range(int c, int first, int last) { return c >= first && c <= last; }
LIBC_INLINE constexpr bool is_digit(int c) { return in_range(c, '0', '9'); }
LIBC_INLINE constexpr bool is_lower(int c) { return in_range(c, 'a', 'z'); }
LIBC_INLINE constexpr bool is_upper(int c) { return in_range(c, 'A', 'Z'); }
LIBC_INLINE constexpr bool is_alpha(int c) { return is_lower(c) || is_upper(c); }
LIBC_INLINE constexpr bool is_alnum(int c) { return is_alpha(c) || is_digit(c); }
LIBC_INLINE constexpr bool is_space(int c) { return c == ' ' || in_range(c, '\t', '\r'); }
LIBC_INLINE constexpr int to_lower(int c) { return is_upper(c) ? c - 'A' + 'a' : c; }
LIBC_INLINE constexpr int to_upper(int c) { return is_lower(c) ? c - 'a' + 'A' : c; }

// A digit's value in bases up to 36. For anything else it is too large for every base.
LIBC_INLINE constexpr int digit_value(int c) {
  if (is_digit(c)) return c - '0';
  return is_alpha(c) ? to_lower(c) - 'a' + 10 : 36;
}

LIBC_INLINE const char* skip_spaces(const char* text) {
  while (is_space(*text)) text++;
  return text;
}

// Reads decimal digits and moves past them. A number too large for an int gives -1.
template <class Char>
LIBC_INLINE int read_count(Char*& text) {
  long count = 0;
  for (; is_digit(*text); text++) {
    if (count <= __INT_MAX__) count = count * 10 + (*text - '0');
  }
  return count <= __INT_MAX__ ? count : -1;
}

// Writes a number so that it ends at `end`, and returns where it starts. Zero has no digits.
template <unsigned kBase>
LIBC_INLINE char* write_digits(unsigned long n, char* end, char ten = 'a') {
  for (; n != 0; n /= kBase) {
    const unsigned digit = n % kBase;
    *--end = digit < 10 ? '0' + digit : ten + (digit - 10);
  }
  return end;
}

}  // namespace libc
