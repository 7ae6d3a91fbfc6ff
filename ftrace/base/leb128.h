// Reads LEB128 numbers: seven bits a byte, lowest first, with the top bit set in all but the last.
#pragma once

#include <cstdint>

namespace ftrace {

// `next_byte()` must give 0 past the end. Bits that do not fit are dropped, and a signed number is
// in two's complement.
template <typename Word, typename NextByte>
Word read_leb128(NextByte next_byte, bool is_signed = false) {
  constexpr uint32_t kBits = 8 * sizeof(Word);
  Word value = 0;
  uint32_t shift = 0;
  uint32_t byte = 0x80;
  for (; byte >= 0x80; shift += 7) {
    byte = next_byte();
    if (shift < kBits) value |= static_cast<Word>(byte & 0x7f) << shift;
  }
  return is_signed && (byte & 0x40) != 0 && shift < kBits ? value | ~Word{0} << shift : value;
}

}  // namespace ftrace
