// The linter's check that the runtime's folders depend on each other in one direction only.
#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

class Layers : public Traced {
 protected:
  Outcome check(const std::string& file, const std::string& line) const {
    std::filesystem::create_directories((directory() / "tree" / file).parent_path());
    write("tree/" + file, line + "\n");
    return run({source_path("build/check-layers"), "tree"});
  }

  void expect_refusal(const std::string& file, const std::string& line,
                      const std::string& reason) const {
    const Outcome outcome = check(file, line);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.out, HasSubstr("ftrace/" + file + ":1: "));
    EXPECT_THAT(outcome.out, HasSubstr(reason));
  }
};

TEST_F(Layers, AnIncludeMayPointDown) {
  EXPECT_EQ(check("session/a.cc", R"(#include "ftrace/calls/event.h")").exit_code, 0);
}

TEST_F(Layers, AnIncludeMayNotPointUp) {
  expect_refusal("calls/a.cc", R"(#include "ftrace/session/session.h")", "from a layer above");
}

TEST_F(Layers, OneOutputMayNotIncludeAnother) {
  expect_refusal("outputs/log/a.cc", R"(#include "ftrace/outputs/last/last_output.h")",
                 "from one of the outputs");
}

TEST_F(Layers, OnlyArchMayKnowTheProcessor) {
  expect_refusal("patch/a.cc", R"(void f() { asm("pause"); })", "belongs in arch/");
}

}  // namespace
}  // namespace ftrace::test
