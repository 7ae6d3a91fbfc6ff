#include "test/random/skipping.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "test/random/trace_check.h"

namespace ftrace::test {
namespace {

// These hide where a fiber begins and where it stops, and the functions that switch.
const Filter kSkips[] = {
    {.skip = {"fiber_main"}}, {.skip = {"fiber_yield"}}, {.skip = {"fiber_yield", "run_fibers"}}};
const char* const kSkippingPaths[] = {"4", "7"};

// It hides about one in `share` of the generated functions that the program calls.
Filter skip_some(const Account& account, uint64_t share, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::array<bool, 64> is_chosen = {};
  for (bool& chosen : is_chosen) chosen = random() % share == 0;
  Filter filter;
  for (const TracedCall& call : account.front().calls) {
    if (!call.name.starts_with("random_")) continue;
    const uint64_t number = std::stoull(call.name.substr(call.name.find('_') + 1));
    if (filter.skip.empty() || is_chosen.at(number)) filter.skip.insert(call.name);
  }
  return filter;
}

void check_path(const Workspace& workspace, const Unrebuilt& unrebuilt, uint64_t seed,
                const std::string& path) {
  const Arguments command = {"./program", path, "account"};
  const TracedRun whole = run_in_mode(workspace, command, {{.record = true}}, unrebuilt);
  TracedCalls calls = calls_in_recording(whole.outputs[0].recording_path);
  Reference reference;
  const Account all = read_account(workspace.read("account"));
  for (const ThreadAccount& thread : all) reference.push_back(calls.threads[thread.tid]);
  std::vector<Filter> filters(std::begin(kSkips), std::end(kSkips));
  for (const uint64_t share : {2, 5}) filters.push_back(skip_some(all, share, seed));
  for (const Filter& filter : filters) {
    if (testing::Test::HasFailure()) return;
    const Mode mode = {{.log = true, .filter = filter}};
    SCOPED_TRACE(fmt::format("path {}, {}", path, describe(mode)));
    const TracedRun run = run_in_mode(workspace, command, mode, unrebuilt);
    ASSERT_EQ(run.outcome.exit_code, 0) << run.outcome.err;
    EXPECT_EQ(Printed(run.outcome).checksum, Printed(whole.outcome).checksum);
    const Account account = read_account(workspace.read("account"));
    ASSERT_EQ(account.size(), reference.size());
    check_trace(run.outputs[0], account, 0, reference);
  }
}

}  // namespace

void check_skipping(const Workspace& workspace, const Unrebuilt& unrebuilt, uint64_t seed) {
  for (const char* path : kSkippingPaths) {
    if (!testing::Test::HasFailure()) check_path(workspace, unrebuilt, seed, path);
  }
}

}  // namespace ftrace::test
