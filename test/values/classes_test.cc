// What the flags for values make of a C++ program, programs/classes.cpp.

#include <gmock/gmock.h>

#include "test/values/traced_values.h"

namespace ftrace::test {
namespace {

// The compiler, and then its options.
class Classes : public testing::TestWithParam<Arguments> {};

TEST_P(Classes, AreShownByTheirTypes) {
  const Workspace space;
  const std::string program = space.build_plainly(
      GetParam()[0], source_path("test/values/programs/classes.cpp"),
      Arguments{"-g", "-std=c++17"} + Arguments(GetParam().begin() + 1, GetParam().end()));
  const std::string functions = "db::Pager::Pager,db::Pager::read,pass,keep,add*,Middle::Middle";
  const TracedValues traced = trace_values(
      space, program,
      {"--ftrace-only=" + functions, "--ftrace-args=" + functions,
       "--ftrace-value=db::Pager::read:this->id", "--ftrace-value=db::Pager::read:this->name"});
  EXPECT_THAT(traced.messages, testing::IsEmpty());
  const std::string key = "a key that is too long to lie inside";
  const std::string self = R"(, this->id=7, this->name="main"\))";
  // clang 19 makes a copy of the constructor that is not passed its table.
  const std::string table = read_file(program).find("6MiddleC2Ei.specialized") != std::string::npos
                                ? R"(\?)"
                                : R"(0x\w+)";
  const auto line = [](const std::string& pattern) { return testing::MatchesRegex(pattern); };
  EXPECT_THAT(
      traced.calls,
      testing::ElementsAre(
          line(R"(db::Pager::Pager\(this=0x\w+, size=3\))"),
          line(R"(db::Pager::read\(this=0x\w+, key=")" + key + R"(", part="ab", level=kLow)" +
               self),
          "db::Pager::read = \"" + key + "ab\"",
          line(R"(db::Pager::read\(this=0x\w+, key="", part="", level=kHigh)" + self),
          "db::Pager::read = \"\"",
          "pass(a={value=1}, b={value=2}, c={held={value=3}}, d={value=4})", "pass = {value=10}",
          line(R"(keep\(text="a\\000b", count=9, none=(NULL|\?)\))"), "add<...>(arg1=1, arg2=2.5)",
          line(R"(Middle::Middle\(this=0x\w+, \w+=)" + table + R"(, width=6\))")));
}

INSTANTIATE_TEST_SUITE_P(Built, Classes,
                         testing::Values(Arguments{"g++", "-O0", "-fdebug-types-section"},
                                         Arguments{"g++", "-O1", "-D_GLIBCXX_USE_CXX11_ABI=0"},
                                         Arguments{"clang++", "-O0"},
                                         Arguments{"clang++", "-O2", "-stdlib=libc++"}));

}  // namespace
}  // namespace ftrace::test
