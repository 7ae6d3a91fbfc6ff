// Functions that share a name, and functions with several names: what the reader works out from a
// real program's symbols and debug information, and what is left of that when the program is gone.

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

class Identity : public ReaderTest {
 protected:
  // Runs a command that builds "program", and records that as "run".
  void record(const std::string& build) const {
    const Outcome outcome = shell(build + " -o program && ./program --ftrace-record=run");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  }

  // The report's rows as "CALLS LABEL".
  Lines table(const std::string& flags = "") const {
    return lines_of(shell("ftrace report run --sort=name " + flags +
                          " | sed -E '1d; s/^ *([0-9]+)( +[^ ]+){5} +/\\1 /'")
                        .out);
  }

  // `filter` is jq's, for each row of the report.
  Lines json(const std::string& filter, const std::string& flags = "") const {
    return lines_of(shell("ftrace report run --format=json --sort=name " + flags +
                          " | jq -r '.[] | " + filter + "'")
                        .out);
  }

  void write_namesakes() const {
    work.write("shared.h", "[[gnu::noipa]] static void helper() {}\n");
    work.write("main.cpp", R"(#include "shared.h"
[[gnu::noipa]] void store(int) {}
[[gnu::noipa]] void store(const char*) { store(1); store(2); }
[[gnu::noipa]] static void setup() {}
template <typename T> [[gnu::noipa]] T twice(T x) { return x + x; }
struct Shape { [[gnu::noipa]] virtual ~Shape() {} };
void start_network();
int main() {
  store("text");
  for (int i = 0; i < 3; i++) setup();
  twice(1), twice(2), twice(1.5), helper(), start_network();
  Shape* volatile shape = new Shape;
  delete shape;
})");
    std::filesystem::create_directory(work.path("net"));
    work.write("net/other.cpp", R"(#include "../shared.h"
[[gnu::noipa]] static void setup() {}
void start_network() { setup(); helper(); }
)");
  }
};

TEST_F(Identity, OverloadsInstancesStaticsAndDestructorsEachHaveARow) {
  write_namesakes();
  for (const std::string compiler : {"g++", "clang++"}) {
    record("FTRACE_CXX=" + compiler + " ftrace-c++ -w -g -O0 main.cpp net/other.cpp");
    EXPECT_THAT(table("--skip=main,Shape::Shape,start_network"),
                UnorderedElementsAre("2 store(int)", "1 store(char const*)", "3 setup [main.cpp]",
                                     "1 setup [other.cpp]", "2 twice<int>", "1 twice<double>",
                                     "2 helper", "1 Shape::~Shape [deleting]",
                                     testing::MatchesRegex("1 Shape::~Shape .(complete|base).")))
        << compiler;
    EXPECT_THAT(output("tree"),
                AllOf(Not(HasSubstr("recursive")), HasSubstr("store(int)  main.cpp:2")));
  }
  EXPECT_THAT(
      json("[.function, .signature, .source, .module] | join(\" \")"),
      IsSupersetOf({"store store(int) main.cpp:2 program", "setup setup() net/other.cpp:2 program",
                    "twice<...> twice<double>(double) main.cpp:5 program",
                    "helper helper() shared.h:1 program"}));
  EXPECT_THAT(rows({"--fields=source,signature", "--under=start_network", "--only=setup"}),
              Contains(testing::MatchesRegex("setup,1,[0-9,]*,net/other.cpp:2,setup\\(\\)")));
  EXPECT_THAT(output("report", {"--fields=all"}),
              ContainsRegex("store.int. +store.int. +main.cpp:2 +program +- +0 "));
  EXPECT_THAT(logged({"--names=full", "--only=store"}),
              ElementsAre("store(char const*)", "  store(int)", "  store(int)"));

  EXPECT_THAT(table("'--only=store(int)'"), ElementsAre("2 store"));
  EXPECT_THAT(table("'--source=net/*'"), ElementsAre("1 setup", "1 start_network"));
  EXPECT_THAT(table("--skip-source=main.cpp,*.h"), ElementsAre("1 setup", "1 start_network"));
  EXPECT_THAT(ftrace("report", {"--source=ther.cpp"}).err, HasSubstr("matches no source file"));
}

TEST_F(Identity, RowsStayApartWithNoDebugInformationAndWithNoProgram) {
  write_namesakes();
  record("ftrace-c++ -O2 main.cpp net/other.cpp");
  EXPECT_THAT(table(), IsSupersetOf({"2 store(int)", "3 setup [main.cpp]", "1 setup [other.cpp]"}));
  EXPECT_THAT(ftrace("report", {"--source=main.cpp"}).err,
              HasSubstr("--source needs debug information"));

  // A build that differs is another program, though its functions pair off with the first one's.
  ASSERT_EQ(
      shell("ftrace-c++ -O1 main.cpp net/other.cpp -o second && ./second --ftrace-record=after")
          .exit_code,
      0);
  const std::string changed =
      "ftrace diff run after --format=json | jq '.changes[] | select(.a.calls != .b.calls)'";
  EXPECT_EQ(shell(changed).out, "");

  std::filesystem::remove(work.path("program"));
  EXPECT_EQ(shell(changed).out, "");
  EXPECT_THAT(table("--only=store"),
              UnorderedElementsAre(ContainsRegex("^2 store .program.0x[0-9a-f]+.$"),
                                   ContainsRegex("^1 store .program.0x")));
  EXPECT_THAT(json(".signature", "--only=store"), ElementsAre("null", "null"));
  EXPECT_THAT(ftrace("report", {"--names=full"}).err, HasSubstr("/program is gone"));
}

TEST_F(Identity, ClonesOfOneFunctionShareARow) {
  work.write("clones.c", R"(volatile int sink;
void scale(int x) { sink = x; }
void scale_copy(int) __asm__("scale.constprop.0");
static void other_copy(int) __asm__("scale.isra.0");
void scale_copy(int x) { sink = 2 * x; }
static void other_copy(int x) { sink = 3 * x; }
int main(void) { scale(1); scale_copy(2); other_copy(3); })");
  record("ftrace-cc -O0 clones.c");
  EXPECT_THAT(table(), ElementsAre("1 main", "3 scale"));
}

TEST_F(Identity, FoldedFunctionsAnswerToEachNameAndPassForNeither) {
  work.write("folded.c", R"(volatile int events;
__attribute__((noinline)) static int on_open(int x) { events += x; return x * 5; }
__attribute__((noinline)) static int on_close(int x) { events += x; return x * 5; }
int main(int argc, char** argv) {
  int sum = argc > 5 ? on_open(argc) : 0;
  for (int i = 0; i < 7; i++) sum += on_close(i + argc);
  return sum == 0;
})");
  record("ftrace-cc -O2 -fipa-icf folded.c");
  for (const char* name : {"--only=on_open", "--only=on_close"}) {
    EXPECT_THAT(table(name), ElementsAre(AllOf(testing::StartsWith("7 "), HasSubstr("on_open"),
                                               HasSubstr("on_close"))));
  }
}

TEST_F(Identity, LambdasAndParallelRegionsHaveTheirOwnLines) {
  work.write("lambdas.cpp", R"(volatile int sink;
int main() {
  auto twice = [](int x) { return 2 * x; };
  auto less_four = [](int x) { return x - 4; };
#pragma omp parallel num_threads(1)
  sink = 1;
#pragma omp parallel num_threads(1)
  sink = 2;
  return less_four(twice(2));
})");
  for (const std::string flags :
       {"-g", "-g -gsplit-dwarf", "-gdwarf-4 -gsplit-dwarf", "-g -flto"}) {
    record("ftrace-c++ -O0 -fopenmp lambdas.cpp " + flags);
    EXPECT_THAT(json(".signature + \" \" + .source"),
                UnorderedElementsAre("main lambdas.cpp:2", "main._omp_fn.0 lambdas.cpp:5",
                                     "main._omp_fn.1 lambdas.cpp:7",
                                     "main::{lambda(int)#1}::operator()(int) const lambdas.cpp:3",
                                     "main::{lambda(int)#2}::operator()(int) const lambdas.cpp:4"))
        << flags;
  }
}

TEST_F(Identity, ALambdaInlinedIntoAnInvokerIsTheUsersCode) {
  work.write("callbacks.cpp", R"(#include <functional>
volatile int sink;
[[gnu::noinline]] void dispatch(std::function<void()>* queue) { for (int i = 0; i < 2; i++) queue[i](); }
int main() {
  std::function<void()> queue[] = {[] { sink = 1; },
                                   [] { sink = 2; }};
  dispatch(queue);
})");
  const std::string own = "'--skip=std::*,dispatch,main,operator new'";
  const std::string row = ".function + \" \" + .source";
  for (const std::string level : {"-O2", "-O0"}) {
    record("ftrace-c++ -g callbacks.cpp " + level);
    EXPECT_THAT(json(row, own), ElementsAre("main::{lambda#1}::operator() callbacks.cpp:5",
                                            "main::{lambda#2}::operator() callbacks.cpp:6"))
        << level;
  }
  record("FTRACE_CXX=clang++ ftrace-c++ -g -O2 callbacks.cpp");
  EXPECT_THAT(json(row, own), ElementsAre("main::$_0::operator() callbacks.cpp:5",
                                          "main::$_1::operator() callbacks.cpp:6"));
}

TEST_F(Identity, AModuleFilterCountsOnlyThatModulesCopyOfAFunction) {
  const std::string shared = "[[gnu::visibility(\"hidden\")]] inline void shared() {}\n";
  work.write("part.cpp", shared + "void in_library() { shared(); shared(); }");
  work.write("main.cpp", shared + "void in_library(); int main() { in_library(); shared(); }");
  record(
      "ftrace-c++ -O0 -fPIC -shared part.cpp -o libpart.so && ftrace-c++ -O0 main.cpp "
      "$PWD/libpart.so");
  EXPECT_THAT(table(), ElementsAre("1 in_library", "1 main", "3 shared"));
  EXPECT_THAT(table("'--module=libpart*'"), ElementsAre("1 in_library", "2 shared"));
}

TEST_F(Identity, SaysWhenDebugInformationCannotBeRead) {
  work.write("split.c", "int main(void) { return 0; }\n");
  for (const std::string compiler : {"gcc", "clang"}) {
    record("export FTRACE_CC=" + compiler +
           "; ftrace-cc -g -gsplit-dwarf -c split.c && ftrace-cc split.o");
    EXPECT_THAT(output("tree"), HasSubstr("main  split.c:1")) << compiler;
  }
  std::filesystem::remove(work.path("split.dwo"));
  EXPECT_THAT(ftrace("tree").err,
              ContainsRegex("cannot read all the debug information of .*split.dwo is missing"));

  record("ftrace-cc -g split.c");
  ASSERT_EQ(shell("head -c 64 /dev/zero | tr '\\0' '\\377' >junk && objcopy --update-section "
                  ".debug_info=junk program")
                .exit_code,
            0);
  EXPECT_THAT(ftrace("tree").err, HasSubstr("cannot read all the debug information"));
}

TEST_F(Identity, NamesFromModulesAndRustAreReadable) {
  given(Recording(
            {}, {.names = {"_ZN3geoW3geoW6shapes3TwoINS_S1_1PES3_E1fEv",
                           "_ZZN3geoW3geoW6shapes4areaENS_S1_1PEENKUlvE_clEv", "_ZGIW3geoW6shapes",
                           "_$LT$app..Row$u20$as$u20$core..fmt..Debug$GT$::fmt::h7c9a1b2d3e4f5061",
                           "app::main::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef",
                           "_RINvCs1234_3app5twicelEB2_", "_Znot_a_symbol"}})
            .events(Events()
                        .call(1, 0, 1)
                        .call(2, 1, 2)
                        .call(3, 2, 3)
                        .call(4, 3, 4)
                        .call(5, 4, 5)
                        .call(6, 5, 6)
                        .call(7, 6, 7)));
  EXPECT_THAT(logged(), ElementsAre("geo::Two<...>::f", "geo::area::{lambda#1}::operator()",
                                    "initializer for module geo.shapes",
                                    "<app::Row as core::fmt::Debug>::fmt", "app::main::{{closure}}",
                                    "app::twice::<...>", "_Znot_a_symbol"));
}

}  // namespace
}  // namespace ftrace::test
