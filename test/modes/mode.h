// The ways of tracing a program that test/hazards and test/random share, and a run in one of them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "test/modes/filter.h"
#include "test/support/workspace.h"

namespace ftrace::test {

// The value of --ftrace-min. A call counts as surely long or short only beyond a factor of two,
// because the runtime is still measuring its clock's rate when a program starts.
inline constexpr uint64_t kMinNs = 40'000;

// The outputs and the filter of one trace.
struct Trace {
  bool is_attached = false;  // by `ftrace attach`, before the program's constructors run
  bool log = false;
  bool sync = false;
  bool record = false;
  bool ring = false;  // large enough for every call
  bool min = false;
  bool stats = false;
  bool budget = false;  // kTinyBudget
  size_t last = 0;
  Filter filter = {};
};

// The traces that a program runs under at once. Only the first may come from its command line.
using Mode = std::vector<Trace>;

// The modes with no filter, and those that use `filters`.
std::vector<Mode> unfiltered_modes();
std::vector<Mode> filtered_modes(const std::vector<Filter>& filters);
// The modes with two traces: one from the command line, and one attached beside it.
std::vector<Mode> paired_modes(const std::vector<Filter>& filters);
// The modes with a budget. Beside another trace, that one must lose nothing.
std::vector<Mode> budget_modes();

// About `count` of the modes, and others for the next `turn`. With EVERY_MODE in the environment,
// all of them.
std::vector<Mode> share_of(const std::vector<Mode>& modes, size_t count, size_t turn);

// For a message: the flags of each trace.
std::string describe(const Mode& mode);

struct TraceOutput {
  Trace trace;
  std::string log_path;
  std::string recording_path;
  // The table of statistics, the last calls and the runtime's messages.
  std::string console;
};

struct TracedRun {
  pid_t pid = 0;
  Outcome outcome;
  std::vector<TraceOutput> outputs;
  // With --ftrace-last, the program gets this signal when its destructors have run. Otherwise 0.
  int fatal_signal = 0;
};

// What to compile a program with, for run_in_mode.
Arguments hook_flags();

// For a program that a plain compiler has built: the flags that choose what the drivers would have
// given sleds.
using Unrebuilt = std::optional<Arguments>;

// The flags for such a `program` that leave out those of `functions` that it has, and the hooks.
Arguments skipping(const Workspace& workspace, const std::string& program,
                   const Arguments& functions);

// What runs `command` with the runtime's `flags`.
Arguments traced_command(const Arguments& command, const Arguments& flags,
                         const Unrebuilt& unrebuilt);

TracedRun run_in_mode(const Workspace& workspace, const Arguments& command, const Mode& mode,
                      const Unrebuilt& unrebuilt = {});

// The output of `ftrace log` for a recording, with the reader's `flags`.
std::string read_as_log(const std::string& recording_path, const Arguments& flags = {});

// Whether --ftrace-min dropped what it could from this recording.
bool has_few_short_calls(const std::string& recording_path, size_t calls_made,
                         size_t must_stay = 0);

}  // namespace ftrace::test
