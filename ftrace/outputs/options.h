// What the flags ask of one trace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ftrace/abi/value_plan.h"
#include "ftrace/base/bytes.h"
#include "ftrace/calls/clock.h"

namespace ftrace {

// The values of a flag that may be repeated. Each is a comma-separated list of globs.
struct GlobLists {
  static constexpr size_t kMax = 256;

  std::span<const std::string_view> all() const { return {lists, count}; }
  bool empty() const { return count == 0; }

  std::string_view lists[kMax];
  size_t count;
};

// A flag that needs a value plan.
struct ValueFlag {
  // Its VALUE or CONDITION, or nothing.
  std::string_view rest() const { return tail(text, globs.empty() ? SIZE_MAX : globs.size() + 1); }

  value_plan::FlagKind kind;
  std::string_view text;
  std::string_view globs;  // Of functions. A flag about source files has none.
};

// What the first traced process tells its descendants, through FTRACE.
struct Inheritance {
  uint64_t origin_ns;
  uint64_t origin_ticks;
  std::string_view directory;
};

// It points into the flags that it was parsed from. Value-initialise it.
struct Options {
  static constexpr uint64_t kSmallestRing = 4 << 10;
  static constexpr uint64_t kLargestRing = uint64_t{4} << 30;
  static constexpr uint64_t kMeanwhileRing = 1 << 20;
  static constexpr uint64_t kMostLastCalls = 1'000'000;

  uint64_t depth_limit() const { return max_depth != 0 ? max_depth : UINT64_MAX; }
  std::span<const ValueFlag> value_flags() const { return {values, value_count}; }
  // Whether only some functions' calls are shown, with what they call.
  bool has_roots() const { return !under.empty() || has_conditions; }
  bool may_show_secrets() const { return traces_syscalls || shows_values; }
  bool logs() const { return log_calls || log_syscalls; }
  bool keeps_slow_only() const { return !slow.empty() && !meanwhile; }
  // If only slow calls are kept, the size bounds what is held back, and there is no ring.
  uint64_t ring_size() const {
    return keeps_slow_only() ? 0 : ring_bytes == 0 && meanwhile ? kMeanwhileRing : ring_bytes;
  }
  bool keeps_only_the_latest() const { return last_calls != 0 || ring_size() != 0; }
  bool measures_waits() const {
    return (stats || !record_path.empty()) && !ignores_waits && clock != ClockChoice::kNone;
  }

  bool has_output;
  bool help;
  bool off;
  bool paused;
  bool log_calls;
  bool log_syscalls;  // --strace
  bool traces_syscalls;
  bool sync;
  bool stats;
  bool ignores_waits;
  bool meanwhile;
  bool full_names;
  bool shows_values;
  bool has_conditions;
  bool filters_sources;
  ClockChoice clock;
  int toggle_signal;
  uint64_t max_depth;  // 0 is no limit, here and below
  uint64_t min_ns;
  uint64_t ring_bytes;
  uint64_t last_calls;
  uint64_t budget;            // In millionths.
  std::string_view log_path;  // empty for stderr
  std::string_view record_path;
  GlobLists only;
  GlobLists skip;
  GlobLists under;
  GlobLists modules;
  GlobLists library_calls;  // Empty unless they are traced.
  GlobLists slow;
  uint64_t slow_ns[GlobLists::kMax];  // for each of `slow`
  ValueFlag values[value_plan::kMaxFlags];
  size_t value_count;
  std::optional<Inheritance> inherited;
};

}  // namespace ftrace
