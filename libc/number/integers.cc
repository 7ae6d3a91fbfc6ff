// Text to integers, and the small arithmetic of <stdlib.h>. Here long long and intmax_t are long.

#include "libc/number/integers.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "libc/base/ascii.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

struct Integer {
  unsigned long magnitude = 0;
  bool negative = false;
  bool overflowed = false;
};

Integer parse_integer(const char* text, char** end, int base, bool reads_0b) {
  Integer integer;
  if (base != 0 && !in_range(base, 2, 36)) {
    errno = EINVAL;
    return integer;
  }
  const char* at = skip_spaces(text);
  integer.negative = *at == '-';
  if (*at == '-' || *at == '+') at++;
  if ((base == 0 || base == 16) && at[0] == '0' && to_lower(at[1]) == 'x' &&
      digit_value(at[2]) < 16) {
    base = 16;
    at += 2;
  }
  if (reads_0b && (base == 0 || base == 2) && at[0] == '0' && to_lower(at[1]) == 'b' &&
      digit_value(at[2]) < 2) {
    base = 2;
    at += 2;
  }
  if (base == 0) base = *at == '0' ? 8 : 10;
  const char* first = at;
  for (; digit_value(*at) < base; at++) {
    integer.overflowed |= __builtin_mul_overflow(integer.magnitude, base, &integer.magnitude);
    integer.overflowed |=
        __builtin_add_overflow(integer.magnitude, digit_value(*at), &integer.magnitude);
  }
  if (end) *end = const_cast<char*>(at == first ? text : at);
  return integer;
}

LIBC_INLINE long to_signed(const Integer& integer) {
  const auto [magnitude, negative, overflowed] = integer;
  if (!overflowed && magnitude <= 0UL + LONG_MAX + negative)
    return negative ? -magnitude : magnitude;
  errno = ERANGE;
  return negative ? LONG_MIN : LONG_MAX;
}

LIBC_INLINE unsigned long to_unsigned(const Integer& integer) {
  if (!integer.overflowed) return integer.negative ? -integer.magnitude : integer.magnitude;
  errno = ERANGE;
  return ULONG_MAX;
}

}  // namespace

long strtol(const char* text, char** end, int base) {
  return to_signed(parse_integer(text, end, base, false));
}
unsigned long strtoul(const char* text, char** end, int base) {
  return to_unsigned(parse_integer(text, end, base, false));
}
long __isoc23_strtol(const char* text, char** end, int base) {
  return to_signed(parse_integer(text, end, base, true));
}
unsigned long __isoc23_strtoul(const char* text, char** end, int base) {
  return to_unsigned(parse_integer(text, end, base, true));
}

long long strtoll(const char* text, char** end, int base) { return strtol(text, end, base); }
intmax_t strtoimax(const char* text, char** end, int base) { return strtol(text, end, base); }
uintmax_t strtoumax(const char* text, char** end, int base) { return strtoul(text, end, base); }

unsigned long long strtoull(const char* text, char** end, int base) {
  return strtoul(text, end, base);
}

int atoi(const char* text) { return strtol(text, nullptr, 10); }
long atol(const char* text) { return strtol(text, nullptr, 10); }
long long atoll(const char* text) { return strtol(text, nullptr, 10); }

int abs(int n) { return n < 0 ? -n : n; }
long labs(long n) { return n < 0 ? -n : n; }
long long llabs(long long n) { return n < 0 ? -n : n; }
intmax_t imaxabs(intmax_t n) { return n < 0 ? -n : n; }

div_t div(int a, int b) { return {a / b, a % b}; }
ldiv_t ldiv(long a, long b) { return {a / b, a % b}; }
lldiv_t lldiv(long long a, long long b) { return {a / b, a % b}; }
imaxdiv_t imaxdiv(intmax_t a, intmax_t b) { return {a / b, a % b}; }
