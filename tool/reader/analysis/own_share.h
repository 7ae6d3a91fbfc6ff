// The tracer's overhead as a share of the run, which every command that reads a trace reports. It
// is worked out from the events that the reader has decoded for its own purposes, and so takes no
// pass of its own.
#pragma once

#include <cstdint>
#include <string>

#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

class OwnShare {
 public:
  // Call it once the trace has been read.
  void add(const Trace& trace);

  // "about 62% of the run (1.20s of 1.94s)", or nothing if the traces do not tell.
  std::string text() const;
  // Says that on stderr, with what --ftrace-budget has done or could do. A small trace is worth the
  // line only on a terminal.
  void say() const;

 private:
  double own_ns_ = 0;
  double run_ns_ = 0;
  uint64_t events_ = 0;
  bool is_rough_ = false;     // A log does not say what a line has cost.
  bool is_at_least_ = false;  // --ftrace-min has removed short calls from the recording.
  bool has_budget_ = false;
  size_t dropped_ = 0;
};

}  // namespace ftrace::reader
