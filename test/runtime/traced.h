// Fixtures that build the programs in programs/, each once, run them and read their traces.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "test/support/call_log.h"
#include "test/support/workspace.h"

namespace ftrace::test {

inline constexpr char kCallsTree[] = "main(load(parse(token*2)) serve(handle(token)*2) finish)";
inline constexpr char kCallsOutput[] = "sum 6\n";

// The path of programs/`source` built by a driver, and by `compiler` with no driver. A source of
// another suite is named from the top of the checkout.
std::string built(const std::string& source, const Arguments& flags = {},
                  const Arguments& environment = {});
std::string built_plainly(const std::string& compiler, const std::string& source,
                          const Arguments& flags = {});
// Compiles with plain gcc's -pg -mfentry -mnop-mcount, which gives entry sleds and nothing else.
std::string built_by_plain_recipe(const std::string& source, const Arguments& flags = {});

// `command`, with the system call `number` giving `error` and doing nothing. If `argument` is not
// -1, that is only where the argument with this index is `value`.
Arguments refusing(long number, int argument, int value, int error, const Arguments& command);

Launch with_variable(const std::string& flags);

// The most memory that a running process has held.
long peak_kib_of(const Process& process);

class Traced : public testing::Test, protected Workspace {
 protected:
  // The output of `ftrace ARGUMENTS`, which must succeed.
  std::string tool(const Arguments& arguments) const;
  CallLog recorded(const std::string& file = "recording") const;
  // The value of a line of `ftrace info`.
  std::string info(const std::string& field, const std::string& file = "recording") const;
  // Runs a command that must succeed.
  Outcome succeed(const Arguments& command, const Launch& launch = {}) const;
};

// The parameter is the driver's option for a way of getting a libc.
class OnEachLibc : public Traced, public testing::WithParamInterface<std::string> {
 protected:
  bool is_mini() const { return GetParam() == "--libc=mini"; }
  std::string program(const std::string& source);
  // Removes the mini libc's calls from the log of the program that program() last returned.
  CallLog own(const CallLog& log) const;
  std::string tree(const std::string& log) const { return own(CallLog(log)).tree(); }

 private:
  std::string source_;
};

std::string libc_name(const testing::TestParamInfo<std::string>& parameter);

#define ON_EACH_LIBC(Suite)                                                    \
  class Suite : public OnEachLibc {}; /* NOLINT(bugprone-macro-parentheses) */ \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("-pie", "-static", "--libc=mini"), libc_name)

}  // namespace ftrace::test
