// Text to floating point, correctly rounded. The text is converted to enough exact bits plus a
// sticky bit, and then rounded once.

#include <alloca.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "libc/base/ascii.h"
#include "libc/number/big_number.h"
#include "libc/number/float_bits.h"

using namespace libc;

namespace {

// mantissa * 2^exponent. `more` is the sticky bit: the true value is slightly larger.
struct Binary {
  Uint128 mantissa;
  long exponent;
  bool more;
};

// The digits from the first to the last that is not zero, perhaps with the point among them.
// They make an integer, whose last place weighs base^scale.
struct Digits {
  const char* first = nullptr;
  long count = 0;
  long scale = 0;
};

// Far outside every format, yet far from overflowing a long.
constexpr long kHugeExponent = 1L << 50;
constexpr int kWordPowerOfFive = 27;

// Returns false, and does not move, if there is no digit.
bool read_digits(const char*& text, int base, Digits& digits) {
  const char* at = text;
  bool past_point = false;
  long trailing_zeros = 0;
  for (; digit_value(*at) < base || (*at == '.' && !past_point); at++) {
    if (*at == '.') {
      past_point = true;
      continue;
    }
    digits.scale -= past_point;
    if (*at == '0') {
      trailing_zeros++;
      continue;
    }
    digits.count += digits.first ? trailing_zeros + 1 : 1;
    if (!digits.first) digits.first = at;
    trailing_zeros = 0;
  }
  digits.scale += trailing_zeros;
  if (at - text == past_point) return false;
  text = at;
  return true;
}

long read_exponent(const char*& text, char letter) {
  if (to_lower(*text) != letter) return 0;
  const bool negative = text[1] == '-';
  const char* at = text + (negative || text[1] == '+' ? 2 : 1);
  if (!is_digit(*at)) return 0;
  long exponent = 0;
  for (; is_digit(*at); at++) exponent = min(exponent * 10 + (*at - '0'), kHugeExponent);
  text = at;
  return negative ? -exponent : exponent;
}

LIBC_INLINE int next_digit(const char*& at) {
  if (*at == '.') at++;
  return digit_value(*at++);
}

uint64_t read_word(const char*& at, long count) {
  uint64_t word = 0;
  while (count-- > 0) word = word * 10 + next_digit(at);
  return word;
}

uint64_t power(uint64_t base, long exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2) result *= base;
  }
  return result;
}

Binary from_hexadecimal(Digits digits, long exponent) {
  const long kept = min(digits.count, 30L);
  Uint128 mantissa = 0;
  for (long i = 0; i < kept; i++) mantissa = mantissa << 4 | next_digit(digits.first);
  return {mantissa, exponent + 4 * (digits.scale + digits.count - kept), kept < digits.count};
}

// For one word of digits and a power of five that fits in another.
Binary from_short_decimal(uint64_t word, long scale) {
  if (scale >= 0) return {Uint128{word} * power(5, scale), scale, false};
  const int shift = 64 + __builtin_clzl(word);
  const Uint128 dividend = Uint128{word} << shift;
  const uint64_t divisor = power(5, -scale);
  const Uint128 quotient = dividend / divisor;
  return {quotient, scale - shift, quotient * divisor != dividend};
}

// Long division, a bit at a time.
Binary from_long_decimal(Digits digits, bool more, int wanted_bits) {
  const long fives = digits.scale < 0 ? -digits.scale : digits.scale;
  const size_t bytes = BigNumber::bytes_for(digits.count * 10 / 3 + fives * 7 / 3);
  BigNumber dividend(alloca(bytes), 0);
  BigNumber divisor(alloca(bytes), 1);
  for (long left = digits.count; left > 0; left -= kWordDigits) {
    const long count = min<long>(left, kWordDigits);
    dividend.multiply_add(power(10, count), read_word(digits.first, count));
  }
  for (long left = fives; left > 0; left -= kWordPowerOfFive) {
    (digits.scale < 0 ? divisor : dividend)
        .multiply_add(power(5, min<long>(left, kWordPowerOfFive)), 0);
  }
  const int excess = dividend.bits() - divisor.bits();
  (excess < 0 ? dividend : divisor).shift_left(excess < 0 ? -excess : excess);
  Uint128 quotient = 0;
  for (int i = 0; i <= wanted_bits; i++) {
    quotient = quotient << 1 | dividend.subtract_if_possible(divisor);
    dividend.multiply_add(2, 0);
  }
  return {quotient, digits.scale + excess - wanted_bits, more || !dividend.is_zero()};
}

Binary from_decimal(Digits digits, const FloatFormat& format) {
  if (digits.count == 0) return {};
  // A quotient of words has too few bits for the widest format.
  const long least_scale = format.mantissa_bits > 64 ? 0 : -kWordPowerOfFive;
  if (digits.count <= kWordDigits && digits.scale >= least_scale &&
      digits.scale <= kWordPowerOfFive) {
    return from_short_decimal(read_word(digits.first, digits.count), digits.scale);
  }
  const long range = 3 - format.least_exponent() / 3;
  const long magnitude = digits.count + digits.scale;
  if (magnitude > range || magnitude < -range)
    return {1, magnitude > 0 ? kHugeExponent : -kHugeExponent, true};
  // No rounding boundary has this many significant digits, so later ones only set the sticky bit.
  const long dropped = max(digits.count - (format.mantissa_bits - format.least_exponent()), 0L);
  digits.count -= dropped;
  digits.scale += dropped;
  return from_long_decimal(digits, dropped != 0, format.mantissa_bits + 2);
}

Uint128 pack(const FloatFormat& format, int field, Uint128 mantissa) {
  if (!format.stores_leading_bit) mantissa &= ~format.leading_bit();
  return Uint128{static_cast<unsigned>(field)} << format.stored_bits() | mantissa;
}

Uint128 overflow(const FloatFormat& format, bool negative) {
  errno = ERANGE;
  if (rounds_away(negative, true, true, true))
    return pack(format, format.special_field(), format.leading_bit());
  return pack(format, format.special_field() - 1, format.leading_bit() * 2 - 1);
}

// Leaves the mantissa with exactly `bits` bits.
void normalize(Binary& number, int bits) {
  const uint64_t high = number.mantissa >> 64;
  const int excess = (high ? 64 + bit_width(high) : bit_width(number.mantissa)) - bits;
  if (excess > 0) number.more |= number.mantissa << (128 - excess) != 0;
  number.mantissa = excess > 0 ? number.mantissa >> excess : number.mantissa << -excess;
  number.exponent += excess;
}

// Returns the number's bits, without the sign.
Uint128 round_to_format(Binary number, const FloatFormat& format, bool negative) {
  if (number.mantissa == 0) return 0;
  constexpr int kExtraBits = 2;
  normalize(number, format.mantissa_bits + kExtraBits);
  long field = number.exponent + kExtraBits - format.least_exponent() + 1;
  Uint128 mantissa = shift_and_round(number.mantissa, kExtraBits, number.more, negative);
  const bool carried = mantissa >> format.mantissa_bits;
  if (field >= 1) {
    field += carried;
    return field >= format.special_field() ? overflow(format, negative)
                                           : pack(format, field, mantissa >> carried);
  }
  const int dropped = min(kExtraBits + 1 - field, 127L);
  const bool inexact = number.more || number.mantissa << (128 - dropped) != 0;
  if (inexact && field + carried < 1) errno = ERANGE;
  mantissa = shift_and_round(number.mantissa, dropped, number.more, negative);
  return pack(format, mantissa >= format.leading_bit(), mantissa);
}

bool skip_word(const char*& text, const char* word) {
  const size_t size = __builtin_strlen(word);
  if (to_lower(*text) != *word || strncasecmp(text, word, size) != 0) return false;
  text += size;
  return true;
}

// "nan" may be followed by letters and digits in brackets. A number there is its payload.
Uint128 read_nan(const char*& text, const FloatFormat& format) {
  const Uint128 quiet = format.leading_bit() >> 1;
  uint64_t payload = 0;
  if (*text == '(') {
    const char* close = text + 1;
    while (is_alnum(*close) || *close == '_') close++;
    if (*close == ')') {
      char* end = nullptr;
      payload = strtoul(text + 1, &end, 0) & (quiet - 1);
      if (end != close) payload = 0;
      text = close + 1;
    }
  }
  return pack(format, format.special_field(), format.leading_bit() | quiet | payload);
}

// Returns false if the text is not a number.
bool read_magnitude(const char*& text, const FloatFormat& format, bool negative, Uint128& bits) {
  if (text[0] == '0' && to_lower(text[1]) == 'x') {
    const char* at = text + 2;
    if (Digits digits; read_digits(at, 16, digits)) {
      const long exponent = read_exponent(at, 'p');
      bits = round_to_format(from_hexadecimal(digits, exponent), format, negative);
      text = at;
      return true;
    }
  }
  if (Digits digits; read_digits(text, 10, digits)) {
    digits.scale += read_exponent(text, 'e');
    bits = round_to_format(from_decimal(digits, format), format, negative);
  } else if (skip_word(text, "infinity") || skip_word(text, "inf")) {
    bits = pack(format, format.special_field(), format.leading_bit());
  } else if (skip_word(text, "nan")) {
    bits = read_nan(text, format);
  } else {
    return false;
  }
  return true;
}

Uint128 parse_float(const char* text, char** end, const FloatFormat& format) {
  const char* at = skip_spaces(text);
  const bool negative = *at == '-';
  if (negative || *at == '+') at++;
  Uint128 bits = 0;
  const bool found = read_magnitude(at, format, negative, bits);
  if (end) *end = const_cast<char*>(found ? at : text);
  return bits | Uint128{found && negative} << (format.stored_bits() + format.exponent_bits);
}

}  // namespace

float strtof(const char* text, char** end) {
  const Uint128 bits = parse_float(text, end, kFloat);
  return load<float>(&bits);
}

double strtod(const char* text, char** end) {
  const Uint128 bits = parse_float(text, end, kDouble);
  return load<double>(&bits);
}

long double strtold(const char* text, char** end) {
  const Uint128 bits = parse_float(text, end, kLongDouble);
  return load<long double>(&bits);
}

__float128 strtof128(const char* text, char** end) {
  const Uint128 bits = parse_float(text, end, kQuad);
  return load<__float128>(&bits);
}

double atof(const char* text) { return strtod(text, nullptr); }
