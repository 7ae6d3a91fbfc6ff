// A call that leaves by a tail jump into code with no sleds ends when that code returns.

#include "test/runtime/traced.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ReturnSites : public Traced, public testing::WithParamInterface<std::string> {
 protected:
  std::string program() const { return built("tails.cpp", {"-g"}, {"FTRACE_CXX=" + GetParam()}); }
};

INSTANTIATE_TEST_SUITE_P(, ReturnSites, testing::Values("g++", "clang++"));

TEST_P(ReturnSites, EndTheCallWhenTheLibraryReturns) {
  // The second has no compiled fast path, and the third hides some of the calls.
  for (const char* more :
       {"--ftrace-waits=on", "--ftrace-clock=monotonic", "--ftrace-under=request,rest"}) {
    SCOPED_TRACE(more);
    const Outcome outcome =
        succeed({program(), "--ftrace-record=recording", "--ftrace-stats", more});
    for (const Report& report :
         {Report(outcome.err), Report(tool({"report", "recording", "--skip=once"}))}) {
      EXPECT_EQ(report.calls("reset"), 4U);
      EXPECT_GE(report["request"].self, 300e6);
      EXPECT_GE(report["nap"].self, 19.9e6);
      EXPECT_GE(report["rest"].self, 50e6);
    }
    EXPECT_THAT(tool({"tree", "recording", "--under=request,rest"}), Not(HasSubstr("unwound")));
  }
}

TEST_P(ReturnSites, ServeAJumpToAFunctionThatIsFilteredOut) {
  succeed({program(), "--ftrace-record=recording", "--ftrace-only=through_nap,rest"});
  const Report report(tool({"report", "recording"}));
  EXPECT_GE(report["through_nap"].self, 19.9e6);
  EXPECT_GE(report["rest"].self, 50e6);
}

TEST_P(ReturnSites, TellATailCallThroughAHiddenFunctionFromTheNextCall) {
  write("relay.cc", R"(#define SEEN __attribute__((noinline))
volatile int count;
SEEN int last(int) { return count = count + 1; }
SEEN int hidden(int goes_on) { return goes_on ? last(count) : count; }
SEEN int first(int goes_on) { return hidden(goes_on); }
int (*volatile steps[])(int) = {first, last, first};
int main(int argc, char**) {
#pragma GCC unroll 1
  for (int i = 0; i < argc + 2; i++) steps[i](i == 2);
})");
  const std::string program =
      build("relay.cc", {}, "relay", {.environment = {"FTRACE_CXX=" + GetParam()}});
  for (const char* clock : {"--ftrace-clock=auto", "--ftrace-clock=monotonic"}) {
    EXPECT_EQ(CallLog(succeed({program, clock, "--ftrace-skip=hidden"}).err).tree(),
              "main(first last first(last))")
        << clock;
  }
}

// The hidden function's frame covers the thrower's return address, but does not overwrite it.
TEST_P(ReturnSites, ADestructorsCallsAreNotUnderTheCallThatThrew) {
  write("guard.cc", R"(#define SEEN __attribute__((noinline))
volatile int count;
SEEN void thrower() { throw 1; }
SEEN void leaf() { count = 1; }
SEEN void hidden_relay() { char room[500]; asm("" : : "r"(room) : "memory"); thrower(); count = 2; }
SEEN void hidden_room() { char room[2000]; asm("" : : "r"(room) : "memory"); leaf(); count = 3; }
struct Guard { __attribute__((always_inline)) ~Guard() { hidden_room(); } };
SEEN void guarded() { Guard guard; hidden_relay(); }
int main() { try { guarded(); } catch (int) {} })");
  const std::string program =
      build("guard.cc", {}, "guard", {.environment = {"FTRACE_CXX=" + GetParam()}});
  EXPECT_EQ(CallLog(succeed({program, "--ftrace-skip=hidden_*"}).err).tree(),
            "main(guarded(thrower leaf))");
}

TEST_P(ReturnSites, ServeAJumpToAFunctionThatIsMostOftenBrief) {
  for (const char* more : {"--ftrace-only=scan,length", "--ftrace-last=1"}) {
    const Outcome outcome =
        succeed({program(), "--ftrace-record=recording", "--ftrace-stats", more});
    for (const Report& report : {Report(outcome.err), Report(tool({"report", "recording"}))})
      EXPECT_GT(report["length"].self, 100e3) << more;
  }
}

TEST_P(ReturnSites, WithNoneTheEndIsMarkedAndNobodyIsBlamed) {
  EXPECT_THAT(succeed({program(), "--ftrace-record=recording", "--ftrace-stats"}).err,
              ContainsRegex("of once: [^\n]*an end was not seen"));
  EXPECT_THAT(tool({"tree", "recording", "--under=once"}), ContainsRegex("once .*end not seen"));
  EXPECT_THAT(tool({"tree", "recording", "--slow=once:1ms"}), HasSubstr("no culprit"));
}

TEST_F(Traced, AReturnSiteThatAJumpLeadsToIsNotTheAbandonedCallsReturn) {
  write("jump.c", R"(#include <setjmp.h>
#include <unistd.h>
static jmp_buf buffer;
static int (*volatile set_jump)(jmp_buf) = _setjmp;
__attribute__((noinline)) void nap(void) { usleep(1); }
__attribute__((noinline)) void abandoned(void) { longjmp(buffer, 1); }
int main(void) {
  if (set_jump(buffer) == 0) abandoned();
  nap();
  return 0;
})");
  succeed({build("jump.c"), "--ftrace-record=recording"});
  EXPECT_THAT(tool({"tree", "recording"}), ContainsRegex("abandoned .*unwound"));
}

// Without alignment, there is padding between some functions and their entry sleds.
TEST_F(Traced, ClangsLandingsAreOnWhereverAFunctionBegins) {
  write("odd.c", R"(#include <setjmp.h>
static jmp_buf buffer;
__attribute__((noinline)) void abandoned(void) { longjmp(buffer, 1); }
#define LANDS(name, padding) __attribute__((noinline)) void name(void) { \
  if (setjmp(buffer) == 0) abandoned(); \
  for (volatile int i = 0; i < 2000000; i++) __asm__(padding); }
LANDS(a, "") LANDS(b, "nop") LANDS(c, "") LANDS(d, "nop")
int main(void) {
  a(), b(), c(), d();
  // The compiler may take a function's address to be even.
  volatile long addresses[] = {(long)a, (long)b, (long)c, (long)d};
  return ((addresses[0] | addresses[1] | addresses[2] | addresses[3]) & 1) == 0;
})");
  for (const char* protection : {"-fcf-protection=none", "-fcf-protection=full"}) {
    succeed({build("odd.c", {"-Os", protection}, "odd", {.environment = {"FTRACE_CC=clang"}}),
             "--ftrace-record=recording"});
    EXPECT_THAT(tool({"tree", "recording"}), Not(HasSubstr("end not seen"))) << protection;
  }
}

// The arrays leave the return address of `jumper` as it was, as if that call were still open.
TEST_F(Traced, ACallWhoseCallerHasNoSitesEndsAtOneFurtherUp) {
  write("never.c", R"(#include <ftrace.h>
#include <unistd.h>
volatile int sink;
__attribute__((noinline)) void hidden_end(void) { sink++; }
__attribute__((noinline)) void jumper(void) { hidden_end(); }
FTRACE_NEVER __attribute__((noinline)) void plain(void) {
  char unused[2048];
  __asm__ volatile("" : : "r"(unused) : "memory");
  jumper(), sink++;
}
__attribute__((noinline)) void later(void) { sink++; }
__attribute__((noinline)) void hidden_deep(void) {
  char unused[4096];
  __asm__ volatile("" : : "r"(unused) : "memory");
  later(), sink++;
}
__attribute__((noinline)) void hidden_top(void) { plain(), hidden_deep(), sink++; }
int main(int argc, char** argv) {
  while (argc > 1 && access(argv[1], F_OK) != 0) write(1, ".", 1), usleep(1000);
  return hidden_top(), 0;
})");
  for (const std::string compiler : {"gcc", "clang"}) {
    const std::string program =
        build("never.c", {}, "never", {.environment = {"FTRACE_CC=" + compiler}});
    const Outcome outcome =
        succeed({program, "--ftrace", "--ftrace-record=recording", "--ftrace-skip=hidden_*"});
    for (const std::string& log : {outcome.err, tool({"log", "recording"}),
                                   succeed({program, "--ftrace-skip=hidden_*"}).err})
      EXPECT_EQ(CallLog(log).tree(), "main(jumper later)") << compiler;

    // Beside another trace, it takes the generic path.
    Process waiting({program, path(compiler), "--ftrace-skip=hidden_*"}, {});
    ASSERT_TRUE(waiting.await_output("."));
    Process other({"bash", "-c", "exec \"$@\" 2>&1", "bash", built_path("bin/ftrace"), "attach",
                   std::to_string(waiting.pid()), "--ftrace-only=later"},
                  {});
    ASSERT_TRUE(other.await_output("attached to process"));
    write(compiler, "");
    EXPECT_EQ(CallLog(waiting.wait().err).tree(), "main(jumper later)") << compiler;
  }
}

TEST_F(Traced, ReturnSitesAreNopsAgainOnceTracingStops) {
  write("stop.c", R"(#include <ftrace.h>
#include <string.h>
#include <unistd.h>
const char* site;
__attribute__((noinline)) void nap(void) { site = __builtin_return_address(0); usleep(1); }
int main(void) {
  nap();
  const int was_on = *site == (char)0xe8;
  ftrace_stop();
  return !was_on + 2 * (memcmp(site, "\x0f\x1f\x44\x00\x10", 5) != 0);
})");
  const std::string program = build("stop.c");
  EXPECT_EQ(run({program, "--ftrace-record=recording"}).exit_code, 0);
  // The log has no use for exits.
  EXPECT_EQ(run({program, "--ftrace-out=log"}).exit_code, 1);
}

// The first call's return address is still on the stack, inside the memory that alloca has taken.
TEST_F(Traced, ACallThatJumpedAwayIsOverOnceItsCallerCallsFromFurtherDown) {
  write("grow.c", R"(#include <alloca.h>
#include <stdlib.h>
#define SEEN __attribute__((noipa))
SEEN int compare(const void* a, const void* b) { return a == b; }
SEEN void sort(char* two) { qsort(two, 2, 1, compare); }
SEEN void relay(char* two) { sort(two); }
SEEN int fill(char* room) { return *room = 0; }
SEEN int grow(int bytes) {
  static char two[2];
  relay(two);
  return 2 * fill(alloca(bytes));
}
int main(void) { return grow(200) + grow(200) + grow(200); })");
  const std::string program = build("grow.c");
  // The stub for the log is written by hand, and those for the vDSO clock are compiled.
  for (const char* clock : {"--ftrace-clock=auto", "--ftrace-clock=monotonic"}) {
    EXPECT_EQ(CallLog(succeed({program, "--ftrace", clock}).err).tree(),
              "main(grow(relay(sort(compare)) fill)*3)")
        << clock;
    EXPECT_EQ(CallLog(succeed({program, "--ftrace", clock, "--ftrace-skip=grow"}).err).tree(),
              "main([relay(sort(compare)) fill]*3)")
        << clock;
  }
}

}  // namespace
}  // namespace ftrace::test
