// The values that a saved page holds: all of them, or else those of the longest calls.
#pragma once

#include <cstdint>
#include <string>

#include "tool/view/index/index.h"

namespace ftrace::view {

struct SavedValues {
  std::string elements;
  uint64_t shortest_ns = 0;  // Calls that are shorter on the timeline have no values.
};

// The index is complete. No call shorter than `grain_ns` gets any.
SavedValues save_values(const Index& index, uint64_t grain_ns, size_t room_bytes);

}  // namespace ftrace::view
