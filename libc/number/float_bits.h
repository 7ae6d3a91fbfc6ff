// Floating-point numbers as integers, and rounding in the program's current mode.
#pragma once

#include "libc/base/numbers.h"
#include "libc/x86_64/vector.h"

namespace libc {

// A finite one is mantissa * 2^exponent.
struct Float {
  enum Kind : char { kFinite, kInfinite, kNan } kind;
  bool negative;
  uint8_t hex_decimals;  // how many digits follow the point in %a
  int exponent;
  Uint128 mantissa;
};

struct FloatFormat {
  int mantissa_bits;  // with the leading one
  int exponent_bits;
  bool stores_leading_bit;

  LIBC_INLINE constexpr int stored_bits() const { return mantissa_bits - !stores_leading_bit; }
  LIBC_INLINE constexpr Uint128 leading_bit() const { return Uint128{1} << (mantissa_bits - 1); }
  // The exponent field of infinity and NaN.
  LIBC_INLINE constexpr int special_field() const { return (1 << exponent_bits) - 1; }
  // The weight of the last bit of a subnormal number, as a power of two.
  LIBC_INLINE constexpr int least_exponent() const {
    return 2 - special_field() / 2 - mantissa_bits;
  }
};

constexpr FloatFormat kFloat = {24, 8, false};
constexpr FloatFormat kDouble = {53, 11, false};
constexpr FloatFormat kLongDouble = {64, 15, true};
constexpr FloatFormat kQuad = {113, 15, false};

LIBC_INLINE Float take_apart(Uint128 bits, const FloatFormat& format) {
  const int field = static_cast<int>(bits >> format.stored_bits()) & format.special_field();
  const bool negative = bits >> (format.stored_bits() + format.exponent_bits) & 1;
  const Uint128 fraction = bits & (format.leading_bit() - 1);
  const auto decimals = static_cast<uint8_t>((format.mantissa_bits - 1) / 4);
  if (field == format.special_field())
    return {fraction ? Float::kNan : Float::kInfinite, negative, decimals, 0, 0};
  if (field == 0) return {Float::kFinite, negative, decimals, format.least_exponent(), fraction};
  return {Float::kFinite, negative, decimals, format.least_exponent() + field - 1,
          fraction | format.leading_bit()};
}

LIBC_INLINE Float take_apart(double value) { return take_apart(load<uint64_t>(&value), kDouble); }
LIBC_INLINE Float take_apart(long double value) {
  return take_apart(load<Uint128>(&value), kLongDouble);
}

// Whether a number moves away from zero when its tail is cut. `odd` is the last bit kept, `half`
// the first bit dropped, and `more` whether any later bit is set (the sticky bit).
LIBC_INLINE bool rounds_away(bool negative, bool odd, bool half, bool more) {
  const int mode = rounding_mode();
  if (mode == FE_TONEAREST) return half && (more || odd);
  return (half || more) && mode == (negative ? FE_DOWNWARD : FE_UPWARD);
}

// `bits` is from 1 to 127. `more` is whether non-zero bits have been dropped already.
LIBC_INLINE Uint128 shift_and_round(Uint128 value, int bits, bool more, bool negative) {
  const Uint128 half = Uint128{1} << (bits - 1);
  const Uint128 kept = value >> bits;
  return kept + rounds_away(negative, kept & 1, value & half, more || (value & (half - 1)));
}

}  // namespace libc
