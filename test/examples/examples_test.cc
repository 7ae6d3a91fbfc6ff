// The examples do what the README and the manual say of them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/support/call_log.h"
#include "test/support/report.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(Hello, LogsItsOwnCallsAndTheLibcs) {
  const Outcome outcome = run({built_path("examples/hello"), "--ftrace", "you"});
  EXPECT_EQ(outcome.out, "hello, you\n");
  const CallLog log(outcome.err);
  EXPECT_EQ(log.other_text(), "");
  EXPECT_EQ(
      log.only({"main", "greet", "make_greeting", "snprintf", "puts", "exit", "write"}).tree(),
      "main(greet(make_greeting(snprintf) puts)) exit(write)");
}

TEST(Duktape, GivesTheSameResultAndALogDownToTheLibc) {
  const Outcome outcome = run({built_path("examples/js"), "Math.pow(2,10)", "--ftrace"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.out, "1024\n");
  const CallLog log(outcome.err);
  EXPECT_EQ(log.other_text(), "");
  EXPECT_EQ(log.only({"main", "duk_create_heap", "duk_js_execute_bytecode",
                      "duk_bi_math_object_twoarg_shared", "fprintf", "duk_destroy_heap"})
                .tree(),
            "main(duk_create_heap duk_js_execute_bytecode(duk_bi_math_object_twoarg_shared) "
            "fprintf duk_destroy_heap)");
  EXPECT_GT(log.count("malloc"), 100U);
}

// The two commands of docs/slow-request.md. On a busy machine other requests are slow too.
TEST(Server, TwoCommandsLeadToThePlantedStall) {
  const Workspace workspace;
  const Outcome served =
      workspace.run({built_path("examples/server"), "--ftrace-record=slow.ftrace",
                     "--ftrace-slow=handle_request:1ms"});
  EXPECT_EQ(served.out, "served 30000 requests\n");
  EXPECT_EQ(served.err, "");

  const std::string tree = workspace.run({built_path("bin/ftrace"), "tree", "slow.ftrace"}).out;
  EXPECT_THAT(tree, ContainsRegex("^slowest: handle_request took .* of its 30000 calls"));
  EXPECT_THAT(tree, HasSubstr("went to rotate_journal: handle_request > store_value > "
                              "append_to_journal > rotate_journal"));

  const Report report(workspace.run({built_path("bin/ftrace"), "report", "slow.ftrace"}).out);
  EXPECT_EQ(report.calls("rotate_journal"), 3U);
  EXPECT_EQ(report.calls("parse_request"), report.calls("handle_request"));
}

// The other two commands of that page.
TEST(Stall, TwoCommandsLeadToTheHolderOfTheLock) {
  const Workspace workspace;
  const Outcome served = workspace.run({built_path("examples/stall"), "--ftrace-record=slow.ftrace",
                                        "--ftrace-slow=handle_request:50ms", "--ftrace-meanwhile"});
  EXPECT_EQ(served.out, "served 200 requests\n");
  EXPECT_EQ(served.err, "");

  const std::string tree = workspace.run({built_path("bin/ftrace"), "tree", "slow.ftrace"}).out;
  EXPECT_THAT(tree, ContainsRegex("^slowest: handle_request took .* of its 200 calls"));
  EXPECT_THAT(tree, ContainsRegex("meanwhile, while it was blocked for [^\n]* in look_up:\n"
                                  "[^\n]* in janitor > rebuild_index; [a-z_]* ended"));
}

}  // namespace
}  // namespace ftrace::test
