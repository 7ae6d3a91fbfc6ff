// From GCC 13, libstdc++ writes a __float128 with this, and so every use of std::format links it.

#include <stdlib.h>

#include "libc/format/format.h"

using namespace libc;

// The format is "%", perhaps a precision, and one of the letters aefg in either case.
int strfromf128(char* array, size_t size, const char* text, __float128 value) {
  Directive directive;
  if (*text++ != '%') abort();
  if (*text == '.') directive.precision = read_count(++text);
  directive.conversion = *text;
  const int style = to_lower(*text);
  if (style != 'a' && style != 'e' && style != 'f' && style != 'g') abort();

  Sink sink(array, size == 0 ? 0 : size - 1);
  format_float(sink, directive, take_apart(load<Uint128>(&value), kQuad));
  if (size != 0) *sink.end() = '\0';
  return static_cast<int>(sink.count());
}
