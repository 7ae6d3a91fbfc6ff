// UTF-8 as glibc has it: any number below 2^31, in up to six bytes.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <wchar.h>

#include "libc/x86_64/syscall.h"

namespace libc {

constexpr size_t kLongestCharacter = 6;
// What the conversions return in place of a length.
constexpr size_t kInvalid = -1;
constexpr size_t kIncomplete = -2;

LIBC_INLINE bool is_surrogate(uint32_t c) { return c >> 11 == 0xd800 >> 11; }
LIBC_INLINE bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

// Writes the low 31 bits of `c`, even if they are a surrogate. Returns the length.
size_t write_utf8(char* to, uint32_t c);

// Reads a character that write_utf8 wrote, and moves past it.
LIBC_INLINE wchar_t read_utf8(const char*& at) {
  const unsigned char first = *at++;
  if (first < 0x80) return first;
  const int length = __builtin_clz(~(uint32_t{first} << 24));
  wchar_t c = first & (0x7f >> length);
  for (int i = 1; i < length; i++) c = c << 6 | (*at++ & 0x3f);
  return c;
}

// These convert in a locale, where the alternative to UTF-8 is ASCII. They leave errno alone.

// Returns the length, or kInvalid.
size_t encode(bool utf8, char* to, wchar_t c);
// Returns how many bytes it took to finish a character, the null one included, or kInvalid or
// kIncomplete.
size_t decode(bool utf8, wchar_t& c, const char* text, size_t size, mbstate_t& state);
// For patterns, which must match any bytes: a byte that does not begin a valid character is decoded
// as the surrogate 0xdc00 plus its value. Returns the length.
size_t decode_any(bool utf8, wchar_t& c, const char* text, size_t size);

}  // namespace libc
