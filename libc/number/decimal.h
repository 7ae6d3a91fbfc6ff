// Binary floating point to decimal digits, exactly and then correctly rounded.
#pragma once

#include "libc/number/float_bits.h"

namespace libc {

// The value is 0.DIGITS times 10^point. The digits neither begin nor end with 0. Zero has no
// digits, and a `point` of 1.
struct Decimal {
  char* digits;
  int count;
  int point;
};

// Keep this many digits, counted from the point or else from the first one.
struct Rounding {
  long digits;
  bool from_point;
};

size_t decimal_room(const Float& number, Rounding rounding);

// `room` has decimal_room bytes.
Decimal to_decimal(const Float& number, Rounding rounding, char* room);

}  // namespace libc
