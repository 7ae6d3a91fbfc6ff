// Values that DWARF or the calling convention would get wrong. Each is right or `?`.

#include <gmock/gmock.h>

#include "test/values/traced_values.h"

namespace ftrace::test {
namespace {

using testing::ElementsAre;
using testing::MatchesRegex;

// The log of a small program's functions whose names begin with `t_`.
std::vector<std::string> calls_of(const std::string& source, const Arguments& options,
                                  const Arguments& flags = {"--ftrace-args=t_*"},
                                  const std::string& compiler = "gcc") {
  const Workspace space;
  const std::string path =
      space.write(compiler == "g++" ? "case.cpp" : "case.c",
                  "#define T __attribute__((noinline))\nvolatile long sink;\n" + source);
  return trace_values(space, space.build_plainly(compiler, path, options),
                      Arguments{"--ftrace-only=t_*"} + flags)
      .calls;
}

TEST(Doubts, AConstantIsWhatWasPassedAndNotWhatItBecomes) {
  const std::string source = R"(
    static T void t_grow(int size, const char* name) { if (size == 0) size = 4096; sink = size; sink = (long)name; }
    int main(void) { t_grow(0, "one"); t_grow(0, "one"); })";
  EXPECT_EQ(calls_of(source, {"-g"}).at(0), R"(t_grow(size=0, name="one"))");
  EXPECT_THAT(calls_of(source, {"-g", "-flto"}).at(0), MatchesRegex("t_grow.size=[0?], .*"));
  EXPECT_THAT(calls_of(source, {"-g"}, {"--ftrace-args=t_*"}, "clang").at(0),
              MatchesRegex("t_grow.size=[0?], .*"));
  EXPECT_EQ(calls_of(source, {}, {"--ftrace-value=t_*:arg1/d"}).at(0), "t_grow");
}

TEST(Doubts, AParameterDoesNotShowTheOneInTheFrameThatIsAssignedToIt) {
  for (const std::string linkage : {"", "static"}) {
    const std::string source = R"(
      __attribute__((weak)) void escape(const void* memory) { sink = (long)memory; }
      )" + linkage + R"( T void t_copy(long first, int a, int b, long last) {
        b = a; sink = first; sink = last; escape(&a); escape(0); sink = b; }
      volatile int one = 1;
      int main(void) { t_copy(one, one + 1, one + 2, one + 3); })";
    EXPECT_THAT(calls_of(source, {"-g"}, {"--ftrace-args=t_*"}, "clang").at(0),
                MatchesRegex(R"(t_copy.first=1, a=[2?], b=[3?], last=4.)"))
        << linkage;
  }
}

TEST(Doubts, AVariadicArgumentIsShownWhereItsPlaceIsSure) {
  EXPECT_THAT(
      calls_of(
          R"(
    T __attribute__((weak)) void t_print(int count, ...) { sink = count; }
    int main(void) { t_print(3, 10, 2.5, 30); t_print(3, 10, 20, 30); })",
          {"-g"},
          {"--ftrace-value=t_*:arg2/d", "--ftrace-value=t_*:arg3/f", "--ftrace-value=t_*:arg4/d"}),
      ElementsAre("t_print(arg2=10, arg3=2.5, arg4=?)", "t_print(arg2=10, arg3=?, arg4=30)"));
}

TEST(Doubts, AResultWhoseClassIsUncertainIsUnknown) {
  EXPECT_THAT(calls_of(R"(
    struct Pair { long a, b; };
    struct Copied { Copied(long x) : v(x) {} Copied(const Copied& o, int = 0) : v(o.v) {} long v; };
    T __attribute__((ms_abi)) Pair t_foreign() { return {sink, 22}; }
    T Copied t_copied() { return sink; }
    int main() { sink = t_foreign().a; sink = t_copied().v; })",
                       {"-g"}, {"--ftrace-args=t_*"}, "g++"),
              ElementsAre("t_foreign", "t_foreign = {a=?, b=?}", "t_copied", "t_copied = {v=?}"));
}

TEST(Doubts, AFieldThatTheCallerNeedNotStoreIsUnknown) {
  const std::string source = R"(
    struct Job { long id, size; } kept = {5, 6};
    T void t_run(const struct Job* job) { sink = job->id; }
    int main(void) { struct Job job = {1, 4096}; t_run(&job); t_run(&kept); })";
  const Arguments flags = {"--ftrace-value=t_run:job[0]"};
  const std::string global = "t_run(job[0]={id=5, size=6})";
  EXPECT_THAT(calls_of(source, {"-g", "-fno-ipa-sra"}, flags),
              ElementsAre("t_run(job[0]={id=1, size=?})", global));
  EXPECT_THAT(calls_of(source, {"-g", "-fno-ipa-sra", "-fno-ipa-modref"}, flags),
              ElementsAre("t_run(job[0]={id=1, size=4096})", global));
}

TEST(Doubts, SoIsOneOfAVariableThatIsHandedOnOrGoesToAFunctionThatCallsTheLibc) {
  const std::string source = R"(
    #include <unistd.h>
    struct Job { long id, size; };
    struct Queue { long length; struct Job first; };
    T void t_before(struct Job* job) { sink = job->id; getpid(); sink = 0; }
    T void t_after(struct Job* job) { getpid(); sink = job->id; }
    T void t_leaf(struct Job* job) { sink = job->id; }
    T void jump(struct Job* job) { sink = 0; t_leaf(job); }
    T void pass(int n, struct Queue* queue) { sink = n; jump(&queue->first); sink = 0; }
    T void choose(int n) {
      struct Job job = {1, 4096};
      switch (n) {
        case 0: getpid(); break; case 1: t_leaf(&job); break; case 2: getuid(); break;
        case 3: getgid(); break; case 4: geteuid(); break; case 5: getegid(); break;
      }
      sink = 0;
    }
    #define CASE(name, call) T void name(void) { struct Queue q = {0, {1, 4096}}; call; sink = 0; }
    CASE(a, t_before(&q.first)) CASE(b, t_after(&q.first)) CASE(c, jump(&q.first)) CASE(d, pass(sink, &q))
    int main(void) { a(); b(); c(); d(); choose(sink + 1); })";
  const Arguments flags = {"--ftrace-value=t_*:job[0]"};
  const auto all = [](const std::string& size) {
    return testing::AllOf(testing::SizeIs(5), testing::Each(testing::EndsWith("{id=1, " + size)));
  };
  EXPECT_THAT(calls_of(source, {"-g", "-fno-ipa-sra"}, flags), all("size=?})"));
  EXPECT_THAT(calls_of(source, {"-g", "-fno-ipa-sra", "-fno-ipa-modref"}, flags),
              all("size=4096})"));
}

TEST(Doubts, FieldsOfOneNameSayWhoseTheyAre) {
  EXPECT_THAT(calls_of(R"(
    #include <tuple>
    struct A { int id; }; struct B { int id, own; }; struct C : A, B {};
    T void t_both(C c, std::tuple<int, int> pair) {}
    int main() { t_both({{1}, {2, 3}}, {4, 5}); })",
                       {"-g", "-O0"}, {"--ftrace-args=t_*"}, "g++"),
              ElementsAre("t_both(c={A::id=1, B::id=2, own=3}, "
                          "pair={_Head_base<1>::_M_head_impl=5, _Head_base<0>::_M_head_impl=4})"));
}

TEST(Doubts, AFieldThatWasStoredEarlierIsShown) {
  EXPECT_THAT(calls_of(R"(
    struct Job { long id, size; };
    __attribute__((noipa)) void t_run(const struct Job* job) { sink = 0; }
    int main(void) { struct Job job = {1, 4096}; t_run(&job); job.id++; t_run(&job); })",
                       {"-g"}, {"--ftrace-value=t_run:job->size"}),
              ElementsAre("t_run(job->size=4096)", "t_run(job->size=4096)"));
}

TEST(Doubts, ACountAfterATextNeedNotBeItsLength) {
  const Workspace space;
  const std::string program = space.build_plainly("gcc", space.write("match.c", R"(
    #include <regex.h>
    int main(void) { regex_t r; regmatch_t m[2]; return regcomp(&r, "b+", 1) || regexec(&r, "aabbcc", 2, m, 0); })"),
                                                  {});
  EXPECT_THAT(
      trace_values(space, program,
                   {"--ftrace-libcalls", "--ftrace-only=regexec", "--ftrace-value=regexec:arg2"})
          .calls,
      ElementsAre(R"(regexec(arg2="aabbcc"))"));
}

TEST(Doubts, ATextThatTheLibcWillChangeIsStillAText) {
  const Workspace space;
  const std::string program = space.build_plainly("gcc", space.write("edit.c", R"(
    #include <stdlib.h>
    #include <string.h>
    int main(void) { char text[] = "a b", name[] = "no/XXXXXX"; return !strtok(text, " ") || mkstemp(name) >= 0; })"),
                                                  {});
  EXPECT_THAT(
      trace_values(space, program,
                   {"--ftrace-libcalls", "--ftrace-only=strtok,mkstemp", "--ftrace-value=*:arg1"})
          .calls,
      ElementsAre(R"(strtok(arg1="a b"))", R"(mkstemp(arg1="no/XXXXXX"))"));
}

}  // namespace
}  // namespace ftrace::test
