// Functions that share a name, and functions with several names, in the runtime's own output.

#include "test/runtime/traced.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class Identities : public Traced {
 protected:
  std::string namesakes() const {
    write("other.cpp", "[[gnu::noipa]] static void setup() {}\nvoid start() { setup(); }\n");
    write("main.cpp", R"([[gnu::noipa]] void store(int) {}
[[gnu::noipa]] void store(const char*) { store(1); store(2); }
[[gnu::noipa]] static void setup() {}
template <typename T> [[gnu::noipa]] T twice(T x) { return x + x; }
struct Shape { [[gnu::noipa]] virtual ~Shape() {} };
extern "C" [[gnu::noipa]] void scale() {}
static void scale_copy() __asm__("scale.constprop.0");
[[gnu::noipa]] static void scale_copy() {}
void start();
int main() {
  store("text");
  for (int i = 0; i < 3; i++) setup();
  twice(1), twice(2), twice(1.5), start(), scale(), scale_copy();
  Shape* volatile shape = new Shape;
  delete shape;
})");
    return build("main.cpp", {"other.cpp"});
  }
};

TEST_F(Identities, StatsHaveARowForEachFunctionAndOneForItsClones) {
  const Report report(succeed({namesakes(), "--ftrace-stats"}).err);
  EXPECT_EQ(report.calls("store(int)"), 2U);
  EXPECT_EQ(report.calls("store(char const*)"), 1U);
  EXPECT_EQ(report.calls("setup [main.cpp]"), 3U);
  EXPECT_EQ(report.calls("setup [other.cpp]"), 1U);
  EXPECT_EQ(report.calls("twice<int>(int)"), 2U);
  EXPECT_EQ(report.calls("scale"), 2U);
  EXPECT_THAT(report.functions(),
              IsSupersetOf({"Shape::~Shape [deleting]", "Shape::~Shape [complete]"}));
}

TEST_F(Identities, StatsNameInlinedLambdasAndPlaceWhatNothingElseTellsApart) {
  std::filesystem::create_directory(path("other"));
  write("other/same.cpp", "[[gnu::noipa]] static void setup() {}\nvoid start() { setup(); }\n");
  write("same.cpp", R"(#include <functional>
#include <thread>
volatile int sink;
[[gnu::noipa]] static void setup() {}
[[gnu::noipa]] void call(const std::function<void(int)>& f) { f(1); }
void start();
int main() {
  setup(), start();
  call([](int x) { sink = x; });
  std::thread([](int x) { sink = -x; }, 2).join();
})");
  const Report report(succeed({build("same.cpp", {"other/same.cpp"}), "--ftrace-stats"}).err);
  EXPECT_THAT(
      report.functions(),
      AllOf(Contains(ContainsRegex(R"(^setup \[.*\+0x[0-9a-f]+\]$)")).Times(2),
            IsSupersetOf({"main::{lambda#1}::operator()", "main::{lambda#2}::operator()"})));
}

TEST_F(Identities, StatsTellInlinedLambdasOfOneNameApartByTheirSignatures) {
  write("twins.cpp", R"(#include <functional>
volatile long sink;
struct Key { long id; };
[[gnu::noipa]] void call(const std::function<void(Key)>& f) { f({1}); }
void pick(int) { call([](Key key) { sink = key.id; }); }
void pick(Key) { call([](Key key) { sink = -key.id; }); }
int main() { pick(1), pick(Key{}); })");
  EXPECT_THAT(Report(succeed({build("twins.cpp"), "--ftrace-stats"}).err).functions(),
              IsSupersetOf({"pick(int)::{lambda(Key)#1}::operator()",
                            "pick(Key)::{lambda(Key)#1}::operator()"}));
}

TEST_F(Identities, FullNamesAreTheReadersToo) {
  const Outcome outcome = succeed({namesakes(), "--ftrace", "--ftrace-record=recording",
                                   "--ftrace-names=full", "--ftrace-skip=setup"});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(" twice<double>(double)\n"), Not(HasSubstr("setup"))));
  EXPECT_EQ(CallLog(outcome.err).tree(),
            CallLog(tool({"log", "recording", "--names=full"})).tree());
}

TEST_F(Identities, FoldedFunctionsAnswerToEachNameAndPassForNone) {
  write("folded.c", R"(volatile int events;
__attribute__((noinline)) static int on_open(int x) { events += x; return x * 5; }
__attribute__((noinline)) static int on_close(int x) { events += x; return x * 5; }
int __on_open(int) __attribute__((alias("on_open")));
int main(int argc, char** argv) { return (argc > 5 ? on_open(argc) : on_close(argc)) == 0; })");
  const std::string program = build("folded.c", {"-fipa-icf"});
  const auto shows_both =
      AnyOf(HasSubstr(" on_open [or on_close]\n"), HasSubstr(" on_close [or on_open]\n"));
  for (const std::string name : {"on_open", "on_close", "__on_open"}) {
    EXPECT_THAT(succeed({program, "--ftrace-out=log", "--ftrace-record=recording", "--ftrace-stats",
                         "--ftrace-only=" + name})
                    .err,
                shows_both);
    EXPECT_THAT(read("log"), shows_both);
  }
  std::filesystem::remove(program);
  for (const char* file : {"recording", "log"}) {
    for (const char* only : {"--only=on_open", "--only=on_close"}) {
      EXPECT_THAT(tool({"log", file, only}), shows_both);
      EXPECT_THAT(tool({"report", file, only}), shows_both);
    }
  }
}

TEST_F(Identities, AnAliasLeavesLogLinesAsTheyAre) {
  write("alias.c", R"(__attribute__((noipa)) int first(int x) { return x; }
int second(int) __attribute__((weak, alias("first")));
int main(void) { return second(0); })");
  const std::string program = build("alias.c");
  const auto shows_both = HasSubstr(" first [or second]\n");
  EXPECT_THAT(succeed({program, "--ftrace-out=log", "--ftrace-record=recording", "--ftrace-stats",
                       "--ftrace-only=second"})
                  .err,
              shows_both);
  EXPECT_THAT(read("log"), EndsWith(" first\n"));
  EXPECT_THAT(succeed({program, "--ftrace", "--ftrace-names=full"}).err, shows_both);
  std::filesystem::remove(program);
  EXPECT_THAT(tool({"log", "recording", "--only=second"}), EndsWith(" first\n"));
  EXPECT_THAT(tool({"report", "recording"}), shows_both);
}

}  // namespace
}  // namespace ftrace::test
