// %a, %e, %f and %g.

#include <alloca.h>

#include "libc/format/format.h"
#include "libc/number/decimal.h"

namespace libc {
namespace {

// A sign, and "0x" for %a.
struct Prefix {
  char text[3];
  size_t size = 0;
  LIBC_INLINE void add(char c) { text[size++] = c; }
};

// "e+05" and the like.
class Exponent {
 public:
  Exponent() = default;
  Exponent(char letter, int value, int least_digits) {
    char* end = text_ + sizeof text_;
    char* start = write_digits<10>(value < 0 ? -value : value, end);
    while (end - start < least_digits) *--start = '0';
    *--start = value < 0 ? '-' : '+';
    *--start = letter;
    size_ = end - start;
  }
  LIBC_INLINE size_t size() const { return size_; }
  LIBC_INLINE const char* text() const { return text_ + sizeof text_ - size_; }

 private:
  char text_[8] = {};
  size_t size_ = 0;
};

// Writes digits `from` up to `to`. Those that the number does not have, on either side, are zeros.
void write_range(Sink& sink, const Decimal& number, long from, long to) {
  const long first = min(max(from, 0L), to);
  const long last = min(max<long>(first, number.count), to);
  if (first != from) sink.repeat('0', first - from);
  if (last != first) sink.write(number.digits + first, last - first);
  if (to != last) sink.repeat('0', to - last);
}

// Shows the number with its point after `point` digits, and `decimals` digits after that.
void lay_out(Sink& sink, const Directive& directive, const Prefix& prefix, const Decimal& number,
             long point, long decimals, const Exponent& exponent) {
  const long whole = max(point, 1L);
  const bool has_point = decimals > 0 || directive.alternate;
  const size_t after = begin_field(sink, directive, prefix.text, prefix.size,
                                   whole + has_point + decimals + exponent.size());
  write_range(sink, number, point - whole, point);
  if (has_point) sink.put('.');
  write_range(sink, number, point, point + decimals);
  sink.write(exponent.text(), exponent.size());
  if (after != 0) sink.repeat(' ', after);
}

// As in glibc, the leading digit takes what is left when the other bits make whole digits: one
// bit of a double or a __float128, and four of a long double.
void format_hexadecimal(Sink& sink, const Directive& directive, Prefix prefix,
                        const Float& number) {
  const bool upper = directive.conversion == 'A';
  int decimals = number.hex_decimals;
  int exponent = number.mantissa ? number.exponent + 4 * decimals : 0;
  Uint128 mantissa = number.mantissa;
  if (directive.precision >= 0 && directive.precision < decimals) {
    mantissa =
        shift_and_round(mantissa, 4 * (decimals - directive.precision), false, number.negative);
    decimals = directive.precision;
    if (mantissa >> 4 * decimals > 0xf) {
      mantissa >>= 4;
      exponent += 4;
    }
  }
  char digits[32];
  for (int i = decimals; i >= 0; i--, mantissa >>= 4) {
    const int digit = static_cast<int>(mantissa & 0xf);
    digits[i] = static_cast<char>(digit < 10 ? '0' + digit : (upper ? 'A' : 'a') + digit - 10);
  }
  while (decimals > 0 && digits[decimals] == '0') decimals--;
  prefix.add('0');
  prefix.add(upper ? 'X' : 'x');
  lay_out(sink, directive, prefix, {digits, decimals + 1, 1}, 1, max(decimals, directive.precision),
          Exponent(upper ? 'P' : 'p', exponent, 1));
}

void format_decimal(Sink& sink, const Directive& directive, const Prefix& prefix,
                    const Float& number) {
  const int style = to_lower(directive.conversion);
  const long precision = directive.precision < 0 ? 6 : directive.precision;
  const long significant = style == 'e' ? precision + 1 : max(precision, 1L);
  const Rounding rounding = style == 'f' ? Rounding{precision, true} : Rounding{significant, false};
  const Decimal decimal =
      to_decimal(number, rounding, static_cast<char*>(alloca(decimal_room(number, rounding))));
  if (style == 'f') return lay_out(sink, directive, prefix, decimal, decimal.point, precision, {});

  const int power = decimal.point - 1;
  const long shown = style == 'g' && !directive.alternate ? decimal.count : significant;
  if (style == 'g' && power >= -4 && power < significant) {
    return lay_out(sink, directive, prefix, decimal, decimal.point, max(shown - decimal.point, 0L),
                   {});
  }
  lay_out(sink, directive, prefix, decimal, 1, shown - 1,
          Exponent(is_upper(directive.conversion) ? 'E' : 'e', power, 2));
}

}  // namespace

void format_float(Sink& sink, Directive directive, const Float& number) {
  Prefix prefix;
  if (number.negative || directive.positive_sign)
    prefix.add(number.negative ? '-' : directive.positive_sign);
  if (number.kind != Float::kFinite) {
    const char* names = is_upper(directive.conversion) ? "INFNAN" : "infnan";
    directive.zeros = false;
    const size_t after = begin_field(sink, directive, prefix.text, prefix.size, 3);
    sink.write(names + (number.kind == Float::kNan ? 3 : 0), 3);
    sink.repeat(' ', after);
  } else if (to_lower(directive.conversion) == 'a') {
    format_hexadecimal(sink, directive, prefix, number);
  } else {
    format_decimal(sink, directive, prefix, number);
  }
}

}  // namespace libc
