// `ftrace view -o`: the page with a trace inside it, which needs no server.
#pragma once

#include <cstddef>
#include <string>

#include "tool/view/index/index.h"

namespace ftrace::view {

inline constexpr size_t kMaxPageBytes = 20'000'000;

struct OneFile {
  std::string html;
  // Calls shorter than this are only summed up. With 0, every call is there.
  uint64_t grain_ns = 0;
  uint64_t values_from_ns = 0;  // Shorter calls have no values.
};

// The whole run's figures are always exact. The timeline gets the room that they leave.
OneFile make_one_file(const Index& index, size_t max_bytes = kMaxPageBytes);

}  // namespace ftrace::view
