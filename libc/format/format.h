// The engine of the printf family.
#pragma once

#include <stdarg.h>

#include "libc/format/directive.h"
#include "libc/format/sink.h"
#include "libc/number/float_bits.h"

namespace libc {

struct Directive {
  bool left = false;
  bool zeros = false;
  bool alternate = false;
  char positive_sign = '\0';
  Length length = Length::kInt;
  char conversion = '\0';
  int width = 0;
  int precision = -1;
};

// Hooks through which wprintf writes literal text, %c and %s. printf has none, and copies bytes.
struct Alphabet {
  void (*write_literal)(Sink& sink, const char* bytes, size_t size);
  // For %c and %s. `wide` tells what `text` points to. Returns false with errno set.
  bool (*write_text)(Sink& sink, const Directive& directive, const void* text, bool wide);
};

// Returns the length of the text, or -1 with errno set.
int format(Sink& sink, const char* format, va_list arguments, const Alphabet* alphabet = nullptr);

LIBC_INLINE size_t limit_of(const Directive& directive) {
  return directive.precision < 0 ? SIZE_MAX : directive.precision;
}

// Writes the padding and prefix that go before `size` bytes. Returns the padding due after them.
size_t begin_field(Sink& sink, const Directive& directive, const char* prefix, size_t prefix_size,
                   size_t size);

void format_float(Sink& sink, Directive directive, const Float& number);

}  // namespace libc
