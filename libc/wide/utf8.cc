#include "libc/wide/utf8.h"

#include "libc/base/numbers.h"

namespace libc {
namespace {

// Two bytes hold 11 bits, and each byte more holds 5 more.
LIBC_INLINE size_t length_of(uint32_t c) { return c < 0x80 ? 1 : (bit_width(c) + 3) / 5; }

// In the middle of a character, mbstate_t's count holds its length and how many bytes are missing.
constexpr int kLengthShift = 8;

}  // namespace

size_t write_utf8(char* to, uint32_t c) {
  c &= INT32_MAX;
  const size_t length = length_of(c);
  for (size_t i = length - 1; i != 0; i--, c >>= 6) to[i] = 0x80 | (c & 0x3f);
  *to = length == 1 ? c : 0xff00 >> length | c;
  return length;
}

size_t encode(bool utf8, char* to, wchar_t c) {
  if (c < 0 || (c >= 0x80 && !utf8) || is_surrogate(c)) return kInvalid;
  return write_utf8(to, c);
}

size_t decode(bool utf8, wchar_t& c, const char* text, size_t size, mbstate_t& state) {
  if (size == 0) return kIncomplete;
  size_t length = state.__count >> kLengthShift;
  size_t missing = state.__count % (1 << kLengthShift);
  uint32_t value = state.__value;
  size_t used = 0;
  if (missing == 0) {
    const unsigned char first = text[used++];
    if (first < 0x80) {
      c = first;
      return 1;
    }
    if (!utf8 || first < 0xc2 || first > 0xfd) return kInvalid;
    length = __builtin_clz(~(uint32_t{first} << 24));
    missing = length - 1;
    value = first & (0x7f >> length);
  }
  state = {};
  for (; missing != 0; missing--) {
    if (used == size) {
      state = {static_cast<int>(length << kLengthShift | missing), value};
      return kIncomplete;
    }
    if (!is_continuation(text[used])) return kInvalid;
    value = value << 6 | (text[used++] & 0x3f);
  }
  if (length_of(value) != length || is_surrogate(value)) return kInvalid;
  c = value;
  return used;
}

size_t decode_any(bool utf8, wchar_t& c, const char* text, size_t size) {
  mbstate_t state = {};
  const size_t length = decode(utf8, c, text, size, state);
  if (length <= kLongestCharacter && c <= 0x10ffff) return length;
  c = 0xdc00 + static_cast<unsigned char>(*text);
  return 1;
}

}  // namespace libc
