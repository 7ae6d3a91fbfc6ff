// A constant table of texts by number, packed at compile time. Every program carries several, and a
// pointer or a `case` for each entry would take more room than the texts do.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "libc/x86_64/syscall.h"

namespace libc {

template <class Key>
struct KeyedText {
  Key key;
  const char* text;
};

// `kEntries` is an array of KeyedText. Only the packed copy reaches the program.
template <const auto& kEntries>
class TextTable {
 public:
  static constexpr size_t kSize = sizeof kEntries / sizeof kEntries[0];

  constexpr TextTable() {
    size_t used = 0;
    for (size_t i = 0; i < kSize; i++) {
      keys_[i] = kEntries[i].key;
      starts_[i] = used;
      for (const char* at = kEntries[i].text; *at; at++) texts_[used++] = *at;
      used++;
    }
  }

  LIBC_INLINE long key(size_t index) const { return keys_[index]; }
  LIBC_INLINE const char* text(size_t index) const { return texts_ + starts_[index]; }

  // Null if no entry has this key.
  LIBC_INLINE const char* find(long wanted) const {
    for (size_t i = 0; i < kSize; i++) {
      if (key(i) == wanted) return text(i);
    }
    return nullptr;
  }

 private:
  static constexpr size_t kBytes = [] {
    size_t bytes = 0;
    for (const auto& entry : kEntries) bytes += __builtin_strlen(entry.text) + 1;
    return bytes;
  }();
  static_assert(kBytes <= UINT16_MAX);

  decltype(kEntries[0].key) keys_[kSize] = {};
  uint16_t starts_[kSize] = {};
  char texts_[kBytes] = {};
};

}  // namespace libc
