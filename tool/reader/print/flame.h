// `ftrace flame`: a flame graph of all threads of one trace or several, as one SVG file that needs
// nothing else.
#pragma once

#include <string>

#include "tool/reader/analysis/call_tree.h"
#include "tool/reader/analysis/catalog.h"
#include "tool/reader/io/output.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

class Flame {
 public:
  explicit Flame(const ValueChoice& choice = {}) : rows_(choice) {}

  // The trace is not needed afterwards.
  void add(const Selection& selection);
  // A reversed graph starts from the functions that took the time, with their callers beneath.
  void write(bool reversed, Output& out) &&;

 private:
  Catalog catalog_{Catalog::Modules::kMustMatch};
  ValueRows rows_;
  MergedTreeBuilder builder_;
  std::string heading_;  // for the first trace
  size_t traces_ = 0;
  bool timed_ = true;
  TimeBasis basis_ = TimeBasis::kWall;
  NameStyle style_ = NameStyle::kShort;
};

}  // namespace ftrace::reader
