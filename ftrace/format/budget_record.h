// What a trace says of the functions that --ftrace-budget has dropped: a block in a recording, and
// markers in a recording and in the log.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/format/recording.h"

namespace ftrace::recording {

// The calls of one function that a trace lacks.
struct LeftOut {
  bool is_partial() const { return calls != 0; }
  // The figures mean nothing: they would count calls that a filter hides, or rest on too little.
  bool is_unknown() const { return ns == kUnknown; }
  void add(const LeftOut& more) {
    calls += more.calls;
    ns = (ns + more.ns) | (more.is_unknown() || is_unknown() ? kUnknown : 0);
  }

  static constexpr uint64_t kUnknown = UINT64_MAX;

  uint64_t calls;
  uint64_t ns;  // Their total time, or 0 if none of them could be timed.
};

struct BudgetEntry {
  static constexpr uint64_t kStillDropped = UINT64_MAX;

  uint32_t function;
  uint32_t drops;        // How often it was dropped.
  uint64_t from_ticks;   // When it was first dropped.
  uint64_t until_ticks;  // When it was last given back, or kStillDropped.
  LeftOut left_out;
};

// Followed by `entries` BudgetEntry. It is rewritten in place, and a larger one is appended when
// that is needed. Of a process's blocks, the one with the latest `ticks` counts.
struct BudgetBlock {
  BlockHeader block;
  uint32_t process;
  uint32_t entries;
  uint64_t ticks;    // When the figures were brought up to date.
  uint64_t cpu_ns;   // The process's CPU time while it was traced.
  uint64_t cost_ns;  // The tracer's part of that.
};

// A marker's name is this, one of the three below, and a function's name.
inline constexpr std::string_view kBudgetMarker = "ftrace: budget ";
inline constexpr std::string_view kDrops = "drops ";
inline constexpr std::string_view kGivesBack = "gives back ";
// Only at the end of a log, where the name is preceded by "CALLS calls, NS ns: ".
inline constexpr std::string_view kLeftOut = "left out about ";

}  // namespace ftrace::recording
