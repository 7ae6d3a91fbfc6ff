// Compares and copies a few bytes, where a call of the builtins would take most of the time.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/base/bytes.h"

namespace ftrace::plans {

inline bool holds_bytes(const char* place, std::string_view bytes) {
  if (bytes.size() < 4) return std::string_view(place, bytes.size()) == bytes;
  const size_t last = bytes.size() - 4;
  uint32_t difference = load<uint32_t>(place + last) ^ load<uint32_t>(&bytes[last]);
  for (size_t at = 0; at < last; at += 4)
    difference |= load<uint32_t>(place + at) ^ load<uint32_t>(&bytes[at]);
  return difference == 0;
}

inline void put_bytes(char* place, std::string_view bytes) {
  if (bytes.size() < 4) {
    store_text(place, bytes);
    return;
  }
  const size_t last = bytes.size() - 4;
  for (size_t at = 0; at < last; at += 4) store(place + at, load<uint32_t>(&bytes[at]));
  store(place + last, load<uint32_t>(&bytes[last]));
}

}  // namespace ftrace::plans
