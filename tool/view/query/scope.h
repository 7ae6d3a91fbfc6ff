// The part of a trace that the figures and the lists of calls are for.
#pragma once

#include <cstdint>
#include <optional>

namespace ftrace::view {

struct Scope {
  uint64_t from_ns = 0;
  uint64_t to_ns = UINT64_MAX;
  std::optional<uint32_t> thread = {};  // without it, all threads are meant

  bool has_thread(uint32_t number) const { return thread.value_or(number) == number; }
};

}  // namespace ftrace::view
