#include "ftrace/format/float_text.h"

#include <algorithm>

#include "ftrace/base/bytes.h"
#include "ftrace/format/decimal.h"

namespace ftrace {
namespace {

constexpr int kLargestShift = 1140;
constexpr int kSpareLimbs = 5;  // For the significand, the factors of ten and the sign.

// A whole number in two's complement, lowest limb first.
struct Big {
  [[gnu::noinline]] void set(uint64_t value, int shift) {
    std::fill_n(limbs, std::size(limbs), 0);
    store(reinterpret_cast<char*>(limbs + shift / 32), static_cast<unsigned __int128>(value)
                                                           << shift % 32);
  }

  // Becomes a * times_a + b * times_b, and returns its sign.
  [[gnu::noinline]] int become(const Big& a, int times_a, const Big& b, int times_b, int count) {
    int64_t carry = 0;
    uint32_t any = 0;
    for (int i = 0; i < count; i++) {
      carry += int64_t{a.limbs[i]} * times_a + int64_t{b.limbs[i]} * times_b;
      any |= limbs[i] = static_cast<uint32_t>(carry);
      carry >>= 32;
    }
    return static_cast<int32_t>(limbs[count - 1]) < 0 ? -1 : any != 0 ? 1 : 0;
  }

  uint32_t limbs[kLargestShift / 32 + kSpareLimbs];
};

// The digits of significand * 2^shift, which is 0.DIGITS * 10^point. The number is rest / unit. Any
// value up to gap / unit above it reads back as the same number. The margin below it is the same,
// or half of that at a power of two (`is_lopsided`).
char* shortest_digits(char* const first, uint64_t significand, int shift, bool is_lopsided,
                      int& point) {
  const int up = std::max(shift, 0);
  const int count = (2 * up - shift) / 32 + kSpareLimbs;
  const int takes_ties = static_cast<int>(~significand & 1);
  Big rest, unit, gap, scratch;
  rest.set(significand, up + 1);
  unit.set(2, up - shift);
  gap.set(1, up);
  const auto reaches_unit = [&] {
    scratch.become(rest, 1, gap, 1, count);
    return scratch.become(scratch, 1, unit, -1, count) + takes_ties > 0;
  };
  for (; reaches_unit(); point++) unit.become(unit, 10, unit, 0, count);
  for (char* out = first;;) {
    rest.become(rest, 10, rest, 0, count);
    gap.become(gap, 10, gap, 0, count);
    char digit = '0';
    for (; scratch.become(rest, 1, unit, -1, count) >= 0; digit++)
      rest.become(scratch, 1, scratch, 0, count);
    const bool may_stop =
        scratch.become(gap, 1, rest, is_lopsided ? -2 : -1, count) + takes_ties > 0;
    const bool may_round_up = reaches_unit();
    if (may_round_up && (!may_stop || scratch.become(rest, 2, unit, -1, count) + (digit & 1) > 0))
      digit++;
    if (digit == '0' && out == first) {
      point--;
    } else {
      *out++ = digit;
    }
    if (may_stop || may_round_up) return out;
  }
}

[[gnu::noinline]] char* put_exponent(char* out, char letter, int exponent) {
  *out++ = letter;
  *out++ = exponent < 0 ? '-' : '+';
  return format_decimal(out, exponent < 0 ? -exponent : exponent);
}

}  // namespace

char* format_float(char* out, uint64_t low, uint64_t high, size_t bytes) {
  const int fraction_bits = bytes == 4 ? 23 : bytes == 8 ? 52 : 63;
  const int largest = bytes == 4 ? 0xff : bytes == 8 ? 0x7ff : 0x7fff;
  if (bytes != 10) high = low >> fraction_bits;
  const int exponent = static_cast<int>(high & largest);
  const uint64_t one = uint64_t{1} << fraction_bits;
  const uint64_t fraction = low & (one - 1);
  if ((high & (largest + 1)) != 0) *out++ = '-';
  if (exponent == largest) return store_text(out, {fraction != 0 ? "nan" : "inf", 3});
  const uint64_t significand = exponent != 0 ? fraction | one : fraction;
  const int shift = std::max(exponent, 1) - largest / 2 - fraction_bits;
  if (significand == 0) return store(out, '0');
  if (shift < -kLargestShift || shift > kLargestShift) {
    out = store_text(out, "0x");
    for (int at = 60; at >= 0; at -= 4) *out++ = "0123456789abcdef"[significand >> at & 15];
    return put_exponent(out, 'p', shift);
  }

  char digits[24];
  int point = 0;
  const int count =
      shortest_digits(digits, significand, shift, fraction == 0 && exponent > 1, point) - digits;
  const int power = point > 21 || point < -5 ? point - 1 : 0;
  point -= power;
  for (int i = std::min(point - 1, 0); i < std::max(count, point); i++) {
    if (i == point) *out++ = '.';
    *out++ = i >= 0 && i < count ? digits[i] : '0';
  }
  return power != 0 ? put_exponent(out, 'e', power) : out;
}

}  // namespace ftrace
