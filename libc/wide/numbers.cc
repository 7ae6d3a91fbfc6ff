// Wide text to numbers, by way of a copy in bytes.

#include <inttypes.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "libc/base/ascii.h"
#include "libc/base/syscall.h"
#include "libc/number/integers.h"

using namespace libc;

namespace {

// A parser looks no further than "infinity" past the end of what it accepts, except after "nan(".
constexpr size_t kLookAhead = sizeof "infinity";

LIBC_INLINE bool may_be_in_number(wchar_t c) {
  return is_alnum(c) || c == '.' || c == '+' || c == '-' || c == '_' || c == '(' || c == ')';
}

// The copy doubles until it holds the number, so reading many from one long text stays linear.
template <class Parse>
auto convert(const wchar_t* text, wchar_t** end, Parse parse) {
  const int saved_errno = errno;
  const wchar_t* start = text;
  while (iswspace(*start)) start++;
  char small[64];
  char* copy = small;
  decltype(parse(copy, nullptr)) value = 0;
  size_t used = 0;
  for (size_t room = sizeof small; copy; copy = static_cast<char*>(malloc(room *= 2))) {
    size_t length = 0;
    for (; length + 1 < room && may_be_in_number(start[length]); length++)
      copy[length] = start[length];
    copy[length] = '\0';
    char* stop = copy;
    errno = saved_errno;
    value = parse(copy, &stop);
    used = stop - copy;
    const bool is_whole =
        length + 1 < room ||
        (used + kLookAhead < length && (*stop != '(' || to_lower(stop[-(used != 0)]) != 'n'));
    if (copy != small) free(copy);
    if (is_whole) break;
    value = used = 0;
  }
  if (end) *end = const_cast<wchar_t*>(used != 0 ? start + used : text);
  return value;
}

template <class Integer>
Integer convert(const wchar_t* text, wchar_t** end, int base,
                Integer (*parse)(const char*, char**, int)) {
  return convert(text, end, [=](const char* copy, char** stop) { return parse(copy, stop, base); });
}

}  // namespace

float wcstof(const wchar_t* text, wchar_t** end) { return convert(text, end, strtof); }
double wcstod(const wchar_t* text, wchar_t** end) { return convert(text, end, strtod); }
long double wcstold(const wchar_t* text, wchar_t** end) { return convert(text, end, strtold); }

long wcstol(const wchar_t* text, wchar_t** end, int base) {
  return convert(text, end, base, strtol);
}
unsigned long wcstoul(const wchar_t* text, wchar_t** end, int base) {
  return convert(text, end, base, strtoul);
}
long long wcstoll(const wchar_t* text, wchar_t** end, int base) { return wcstol(text, end, base); }
unsigned long long wcstoull(const wchar_t* text, wchar_t** end, int base) {
  return wcstoul(text, end, base);
}
intmax_t wcstoimax(const wchar_t* text, wchar_t** end, int base) { return wcstol(text, end, base); }
uintmax_t wcstoumax(const wchar_t* text, wchar_t** end, int base) {
  return wcstoul(text, end, base);
}

extern "C" long __isoc23_wcstol(const wchar_t* text, wchar_t** end, int base) {
  return convert(text, end, base, __isoc23_strtol);
}
extern "C" unsigned long __isoc23_wcstoul(const wchar_t* text, wchar_t** end, int base) {
  return convert(text, end, base, __isoc23_strtoul);
}
