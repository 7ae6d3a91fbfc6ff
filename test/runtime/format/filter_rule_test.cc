// The running program and the reader choose the same calls by the same filters.
#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using FilterRule = Traced;

TEST_F(FilterRule, GivesTheSameCallsLiveAsInTheReader) {
  const std::pair<const char*, std::vector<Arguments>> cases[] = {
      {"calls.c",
       {{"only=token", "under=parse"},
        {"only=token", "skip=token"},
        {"skip=load", "depth=2"},
        {"skip=parse", "under=parse"},
        {"skip=main,parse", "under=main,parse", "depth=2"},
        {"under=serve,load", "skip=handle", "depth=2"}}},
      {"markers.c",
       {{"depth=1"},
        {"depth=2"},
        {"under=note", "depth=1"},
        {"skip=note"},
        {"skip=note", "under=note"}}},
  };
  for (const auto& [source, filter_sets] : cases) {
    const std::string program = built(source, {"-O0"});
    succeed({program, "--ftrace-record=recording"});
    for (const Arguments& filters : filter_sets) {
      Arguments live = {program};
      Arguments reader = {"log", "recording"};
      for (const std::string& filter : filters) {
        live.push_back("--ftrace-" + filter);
        reader.push_back("--" + filter);
      }
      EXPECT_EQ(CallLog(succeed(live).err).tree(), CallLog(tool(reader)).tree())
          << testing::PrintToString(filters);
    }
  }
}

TEST_F(FilterRule, ASkippedFunctionOpensItsScope) {
  const std::string program = built("calls.c", {"-O0"});
  EXPECT_EQ(CallLog(succeed({program, "--ftrace-skip=parse", "--ftrace-under=parse"}).err).tree(),
            "token*2");
  succeed({program, "--ftrace-record=recording"});
  EXPECT_EQ(CallLog(tool({"log", "recording", "--skip=parse", "--under=parse"})).tree(), "token*2");
}

}  // namespace
}  // namespace ftrace::test
