#include "test/random/budget.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "test/modes/dropped_calls.h"
#include "test/random/trace_check.h"

namespace ftrace::test {
namespace {

constexpr size_t kRuns = 3;

std::vector<NestedCall> nested(const Calls& calls) {
  std::vector<NestedCall> all;
  for (const TracedCall& call : calls)
    all.push_back({call.name, call.depth, call.is_resumed, call.is_guess});
  return all;
}

// A budget gives everything back at the first fiber, so most of its runs have none.
void check_run(const Workspace& workspace, const Unrebuilt& unrebuilt, size_t run) {
  const std::string path = std::to_string(run);
  const Arguments command = {"./program", path, "account", run == 0 ? "usual" : "fiberless"};
  SCOPED_TRACE(fmt::format("path {}, {}", path, kTinyBudget));
  const std::string checksum = Printed(workspace.run(command)).checksum;
  const Outcome outcome =
      workspace.run(traced_command(command, {"--ftrace-record=recording", kTinyBudget}, unrebuilt));
  ASSERT_EQ(outcome.exit_code, 0) << "signal " << outcome.signal << "\n" << outcome.err;
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(Printed(outcome).checksum, checksum);
  const std::set<std::string> dropped = dropped_in(read_as_log(workspace.path("recording")));
  TracedCalls traced = calls_in_recording(workspace.path("recording"));
  EXPECT_EQ(traced.lost, 0);
  for (const ThreadAccount& thread : read_account(workspace.read("account"))) {
    std::set<std::string> names;
    for (const TracedCall& call : thread.calls) names.insert(call.name);
    EXPECT_TRUE(lacks_only_dropped_calls(nested(thread.calls), nested(traced.threads[thread.tid]),
                                         names, dropped));
  }
}

}  // namespace

void check_budget(const Workspace& workspace, const Unrebuilt& unrebuilt) {
  for (size_t run = 0; run < kRuns && !testing::Test::HasFailure(); run++)
    check_run(workspace, unrebuilt, run);
}

}  // namespace ftrace::test
