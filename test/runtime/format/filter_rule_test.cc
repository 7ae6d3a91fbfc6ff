// The running program and the reader choose the same calls by the same filters.
#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using FilterRule = Traced;

TEST_F(FilterRule, GivesTheSameCallsLiveAsInTheReader) {
  const std::pair<const char*, std::vector<Arguments>> cases[] = {
      {"calls.c",
       {{"only=token", "under=parse"},
        {"skip=parse", "under=parse"},
        {"only=token", "skip=token"},
        {"skip=load", "depth=2"},
        {"under=serve,load", "skip=handle", "depth=2"}}},
      {"markers.c", {{"depth=1"}, {"depth=2"}, {"under=note", "depth=1"}, {"skip=note"}}},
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

}  // namespace
}  // namespace ftrace::test
