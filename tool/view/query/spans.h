// What the timeline draws for a stretch of time: each call that is wide enough to see, and sums of
// the others.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tool/view/index/index.h"

namespace ftrace::view {

// One call if `calls` is 1, and else the sum of several in one row.
struct Span {
  uint64_t start_ns;
  uint64_t end_ns;
  uint64_t busy_ns;  // the sum of their durations
  uint64_t calls;
  NameId name;    // of one of the calls; for markers and gaps, an index into Picture::labels
  uint8_t flags;  // of the last call; for a gap, its cause
};

// Some rows of one thread.
struct Lane {
  uint32_t thread = 0;
  uint32_t first_row = 0;
  uint32_t row_count = 0;
};

struct PictureRequest {
  std::vector<Lane> lanes;
  uint64_t from_ns = 0;
  uint64_t to_ns = UINT64_MAX;
  // Time is divided into cells of this length. Shorter calls that begin in the same cell are summed
  // up, and longer ones are not. With 0, every call is given.
  uint64_t grain_ns = 0;
  // How much may be decoded. Where that is not enough, some sums are wider than a cell.
  uint64_t budget_bytes = UINT64_MAX;
};

struct Picture {
  using Row = std::vector<Span>;  // in order of time

  std::vector<std::vector<Row>> lanes;  // as in the request
  std::vector<std::string> labels;
  bool is_coarse = false;  // a larger budget would give more detail
};

Picture find_spans(const Index& index, const PictureRequest& request,
                   const Cancellation& cancellation = {});

}  // namespace ftrace::view
