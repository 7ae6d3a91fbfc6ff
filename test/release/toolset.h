// Today's tools and those of each release, behind one interface, and a fixture that uses both.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "test/support/call_log.h"
#include "test/support/workspace.h"

namespace ftrace::test {

// A folder with bin/, include/ and lib/.
struct Toolset {
  std::string program(const std::string& name) const { return prefix / "bin" / name; }

  std::filesystem::path prefix;
};

Toolset todays_tools();

struct Release {
  // False where the checkout lacks the commit, so that make could not build it.
  bool is_built() const;
  Toolset tools() const;
  // A file of its source, among those that release.mk unpacks.
  std::string source_path(const std::string& relative) const;
  std::string reason_to_skip() const;

  std::string commit;
};

void PrintTo(const Release& release, std::ostream* out);

// Those of releases.txt.
std::vector<Release> releases();

// The path of a file in programs/.
std::string fixture(const std::string& name);

// What steps.c calls, as CallLog::tree() spells it.
inline constexpr char kWorkTree[] =
    "work(load(parse(token*2)) forward(token) attempt(give_up) "
    "serve(handle({request 0 \"get\"} token) handle({request 1 \"get\"} token)) nap)";

// A test that sets one release beside today's tools. It is skipped if the release is not built.
class BesideRelease : public testing::TestWithParam<Release>, protected Workspace {
 protected:
  void SetUp() override;

  // These throw the command's messages if it fails.
  Outcome succeed(const Arguments& command, const Launch& launch = {}) const;
  void compile(const Toolset& tools, const Arguments& arguments, const Launch& launch = {}) const;

  // `ftrace log FILE`, which must have no complaint.
  CallLog read_with(const Toolset& tools, const std::string& file) const;

  const Toolset old_ = GetParam().tools();
  const Toolset new_ = todays_tools();
};

// The calls of steps.c's work() in `log`, without those of a libc.
std::string work_in(const CallLog& log);

#define BESIDE_EACH_RELEASE(Suite)                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(releases()), /* NOLINT */ \
                           testing::PrintToStringParamName())

}  // namespace ftrace::test
