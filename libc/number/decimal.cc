#include "libc/number/decimal.h"

#include <alloca.h>
#include <string.h>

#include "libc/base/ascii.h"
#include "libc/number/big_number.h"

namespace libc {
namespace {

// The bytes needed for the integer part's digits, as a multiple of kWordDigits.
size_t integer_room(const Float& number) {
  return (max(number.exponent, 0) / 63 + 3) * kWordDigits;
}

// Writes all of a word's digits so that they end at `end`.
void write_word(uint64_t word, char* end) {
  for (char* at = write_digits<10>(word, end); at != end - kWordDigits;) *--at = '0';
}

void drop_leading_zeros(Decimal& decimal) {
  for (; decimal.count != 0 && *decimal.digits == '0'; decimal.digits++) {
    decimal.count--;
    decimal.point--;
  }
}

long digits_kept(const Decimal& decimal, Rounding rounding) {
  return rounding.digits + (rounding.from_point ? decimal.point : 0);
}

Decimal integer_digits(const Float& number, char* end) {
  const int exponent = number.exponent;
  BigNumber integer(alloca(BigNumber::bytes_for(max(exponent, 0) + 64)),
                    exponent <= -128 ? 0 : number.mantissa >> max(-exponent, 0));
  integer.shift_left(max(exponent, 0));
  char* start = end;
  for (; !integer.is_zero(); start -= kWordDigits)
    write_word(integer.divide(kWordPowerOfTen), start);
  const int count = end - start;
  Decimal decimal = {start, count, count};
  drop_leading_zeros(decimal);
  return decimal;
}

// Adds digits until there is one past those to keep. Returns whether any others are not zero.
bool add_fraction_digits(const Float& number, Rounding rounding, Decimal& decimal) {
  const int bits = -number.exponent;
  const int words = (bits + 63) / 64;
  BigNumber fraction(alloca(BigNumber::bytes_for(bits)),
                     // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): the exponent is negative
                     bits < 128 ? number.mantissa & ((Uint128{1} << bits) - 1) : number.mantissa);
  fraction.shift_left(words * 64 - bits);
  while (!fraction.is_zero() && decimal.count <= digits_kept(decimal, rounding)) {
    fraction.multiply_add(kWordPowerOfTen, 0);
    const uint64_t word = fraction.take_word(words);
    if (word == 0 && decimal.count == 0) {
      decimal.point -= kWordDigits;
      continue;
    }
    decimal.count += kWordDigits;
    write_word(word, decimal.digits + decimal.count);
    drop_leading_zeros(decimal);
  }
  return !fraction.is_zero();
}

// Adds one in the last of `kept` places, which may lie before the first digit.
void increment(Decimal& decimal, long kept) {
  while (decimal.count != 0 && decimal.digits[decimal.count - 1] == '9') decimal.count--;
  if (decimal.count != 0) {
    decimal.digits[decimal.count - 1]++;
    return;
  }
  decimal.digits[decimal.count++] = '1';
  decimal.point += 1 - min(kept, 0L);
}

void round(Decimal& decimal, long kept, bool more, bool negative) {
  if (kept >= decimal.count) return;
  const char next = kept >= 0 ? decimal.digits[kept] : '0';
  more |= next != '0' && next != '5';
  for (long i = max(kept + 1, 0L); i < decimal.count; i++) more |= decimal.digits[i] != '0';
  const bool odd = kept > 0 && decimal.digits[kept - 1] % 2 == 1;
  decimal.count = max(kept, 0L);
  if (rounds_away(negative, odd, next >= '5', more)) increment(decimal, kept);
}

}  // namespace

size_t decimal_room(const Float& number, Rounding rounding) {
  // A fraction of N bits has at most N digits.
  return integer_room(number) + min<long>(max(-number.exponent, 0), rounding.digits) +
         2 * kWordDigits + 1;
}

Decimal to_decimal(const Float& number, Rounding rounding, char* room) {
  Decimal decimal = integer_digits(number, room + integer_room(number));
  const bool more = number.exponent < 0 && add_fraction_digits(number, rounding, decimal);
  round(decimal, digits_kept(decimal, rounding), more, number.negative);
  while (decimal.count != 0 && decimal.digits[decimal.count - 1] == '0') decimal.count--;
  if (decimal.count == 0) decimal.point = 1;
  return decimal;
}

}  // namespace libc
