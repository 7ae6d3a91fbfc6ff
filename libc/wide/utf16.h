// The pairs of surrogates in which UTF-16 writes the characters past the first 65,536.
#pragma once

#include "libc/wide/utf8.h"

namespace libc {

constexpr uint32_t kFirstPaired = 0x10000;
constexpr uint32_t kLastCharacter = 0x10ffff;

LIBC_INLINE bool is_high_surrogate(uint32_t c) { return c >> 10 == 0xd800 >> 10; }
LIBC_INLINE bool is_low_surrogate(uint32_t c) { return c >> 10 == 0xdc00 >> 10; }
LIBC_INLINE uint32_t high_surrogate_of(uint32_t c) { return 0xd800 + ((c - kFirstPaired) >> 10); }
LIBC_INLINE uint32_t low_surrogate_of(uint32_t c) { return 0xdc00 + (c & 0x3ff); }
LIBC_INLINE uint32_t join_surrogates(uint32_t high, uint32_t low) {
  return kFirstPaired + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

}  // namespace libc
