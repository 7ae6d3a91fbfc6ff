#include "ftrace/format/names/cursor.h"

namespace ftrace::mangling {

char Cursor::next() {
  if (!at_end()) return *next_++;
  fail();
  return '\0';
}

void Cursor::expect(char c) {
  if (!take(c)) fail();
}

std::string_view Cursor::identifier() {
  const size_t length = number();
  if (length == 0 || length > left()) {
    fail();
    return {};
  }
  next_ += length;
  return {next_ - length, length};
}

size_t Cursor::ordinal() {
  const size_t value = is_digit(peek()) ? number() + 2 : 1;
  expect('_');
  return value;
}

size_t Cursor::substitution_index() {
  if (take('_')) return 0;
  size_t value = 0;
  while (is_digit(peek()) || is_upper(peek())) {
    const char digit = next();
    value = value * 36 + (is_digit(digit) ? digit - '0' : digit - 'A' + 10);
  }
  expect('_');
  return value + 1;
}

void Cursor::skip_template_parameter() {
  expect('T');
  if (take('L')) ordinal();
  ordinal();
}

size_t Cursor::number() {
  constexpr size_t kHuge = size_t{1} << 48;
  size_t value = 0;
  for (; is_digit(peek()); next_++) {
    if (value < kHuge) value = value * 10 + (*next_ - '0');
  }
  return value;
}

void Cursor::skip_qualifiers() {
  while (peek() == 'r' || peek() == 'V' || peek() == 'K') next_++;
}

void Cursor::skip_abi_tags() {
  while (take('B')) identifier();
}

void Cursor::skip_discriminator() {
  if (peek() == '_' && is_digit(peek(1))) {
    next_ += 2;
  } else if (sees("__") && is_digit(peek(2))) {
    next_ += 2;
    ordinal();
  }
}

}  // namespace ftrace::mangling
