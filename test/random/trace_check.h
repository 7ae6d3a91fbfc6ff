// Compares a random program's traces with its own account of what it called.
#pragma once

#include <sstream>

#include "test/modes/mode.h"
#include "test/random/thread_calls.h"

namespace ftrace::test {

struct Printed {
  explicit Printed(const Outcome& outcome) { std::istringstream(outcome.out) >> checksum >> ticks; }
  std::string checksum;
  size_t ticks = 0;
};

// One thread's calls for each of the account's, with the foreign calls that a depth counts too.
using Reference = std::vector<Calls>;

void expect_match(TracedCalls&& traced, const Account& account, size_t ticks, bool is_recording,
                  bool has_mini_libc = false);

// Checks one trace of a run against the run's account, and against a whole trace of an identical
// run.
void check_trace(const TraceOutput& output, const Account& account, size_t ticks,
                 const Reference& reference);

// The same for a log that the reader has printed with `filter`.
void check_filtered_log(const std::string& log, const Filter& filter, const Account& account,
                        const Reference& reference);

}  // namespace ftrace::test
