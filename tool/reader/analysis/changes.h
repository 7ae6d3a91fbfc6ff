// What changed in each function's calls and time between two runs, and whether that is more than
// two runs of one program differ anyway.
#pragma once

#include <cstdint>
#include <vector>

#include "tool/reader/analysis/catalog.h"
#include "tool/reader/analysis/profile.h"

namespace ftrace::reader {

struct Change {
  NameId name = 0;
  ProfileRow a = {};
  ProfileRow b = {};
  bool is_in_a = false;
  bool is_in_b = false;
  bool is_noise = false;
};

struct Comparison {
  Catalog catalog{Catalog::Modules::kMayDiffer};
  bool timed = false;
  uint64_t a_ns = 0;  // of all calls
  uint64_t b_ns = 0;
  std::vector<Change> changes = {};  // the functions whose figures differ at all, in no order
};

inline uint64_t distance(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

Comparison compare(const Selection& a, const Selection& b);

}  // namespace ftrace::reader
