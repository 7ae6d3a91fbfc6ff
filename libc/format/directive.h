// The parts of a % directive that have the same syntax in printf and scanf.
#pragma once

#include "libc/base/ascii.h"

namespace libc {

enum class Length : char { kChar, kShort, kInt, kLong, kLongDouble };

template <class Char>
LIBC_INLINE Length read_length(const Char*& format) {
  switch (*format++) {
    case 'h':
      if (*format != 'h') return Length::kShort;
      format++;
      return Length::kChar;
    case 'l':
      if (*format != 'l') return Length::kLong;
      format++;
      return Length::kLongDouble;
    case 'L':
    case 'q':
      return Length::kLongDouble;
    case 'j':
    case 't':
    case 'z':
    case 'Z':
      return Length::kLong;
    default:
      format--;
      return Length::kInt;
  }
}

// Reads "N$", the number of an argument. Returns 0 if that is not what comes next.
template <class Char>
LIBC_INLINE int read_position(const Char*& format) {
  const Char* after = format;
  const int position = read_count(after);
  if (*after != '$' || position <= 0) return 0;
  format = after + 1;
  return position;
}

LIBC_INLINE void store_integer(void* place, Length length, unsigned long value) {
  switch (length) {
    case Length::kChar:
      *static_cast<char*>(place) = value;
      return;
    case Length::kShort:
      *static_cast<short*>(place) = value;
      return;
    case Length::kInt:
      *static_cast<int*>(place) = value;
      return;
    default:
      *static_cast<long*>(place) = value;
  }
}

}  // namespace libc
