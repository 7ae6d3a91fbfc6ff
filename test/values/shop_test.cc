// What the flags for values make of a C program, programs/shop.c.

#include <gmock/gmock.h>

#include <algorithm>

#include "test/values/traced_values.h"

namespace ftrace::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;

constexpr char kOpen[] = R"(open_table(path="users.db", mode=READ_ONLY, cache=NULL))";

std::string build(const Workspace& space, const Arguments& flags,
                  const std::string& compiler = "gcc", std::string_view output = "shop") {
  return space.build_plainly(compiler, source_path("test/values/programs/shop.c"),
                             flags + Arguments{source_path("test/values/programs/store.c")},
                             output);
}

class Shop : public testing::Test {
 protected:
  static TracedValues trace(const std::string& only, const Arguments& flags) {
    static const Workspace space;
    static const std::string program = build(space, {"-g"});
    return trace_values(space, program,
                        flags + (only.empty() ? Arguments() : Arguments{"--ftrace-only=" + only}));
  }

  // The function's first line, with these values.
  static std::string first(const std::string& function, const std::vector<std::string>& values) {
    Arguments flags;
    for (const std::string& value : values)
      flags.push_back("--ftrace-value=" + function + ":" + value);
    const TracedValues traced = trace(function, flags);
    EXPECT_THAT(traced.messages, IsEmpty());
    return traced.calls.at(0);
  }

  // The marks of the calls of put() that the conditions let through.
  static std::string marks(const std::vector<std::string>& conditions) {
    Arguments flags = {"--ftrace-value=put:mark"};
    for (const std::string& condition : conditions) flags.push_back("--ftrace-if=put:" + condition);
    const TracedValues traced = trace("", flags);
    EXPECT_THAT(traced.messages, IsEmpty());
    std::string marks;
    for (const std::string& call : traced.calls) marks += call.at(call.size() - 3);
    return marks;
  }

  static std::string message(const std::string& flag) {
    const TracedValues traced = trace("", {flag});
    EXPECT_EQ(traced.messages.size(), 1u) << flag;
    EXPECT_TRUE(traced.messages.at(0).starts_with(flag + ": ")) << traced.messages[0];
    return traced.messages[0].substr(flag.size() + 2);
  }
};

TEST_F(Shop, ArgumentsAndResultsAreShownByTheirTypes) {
  const std::string functions = "open_table,echo,turn,report";
  const std::string large = R"({a={1, 2, 3, 4, 5, 6, 7, 8, ...}, name="big", nest={b={c={...}}}})";
  EXPECT_THAT(trace(functions, {"--ftrace-args=" + functions}).calls,
              ElementsAre(kOpen, "open_table = -5",
                          R"(open_table(path="site.conf", mode=APPEND, cache=NULL))",
                          "open_table = -5", "echo(large=" + large + ")", "echo = " + large,
                          "turn(z={real=1.5, imag=2}, quad={1, 2, 3, 4})",
                          "turn = {real=1.5, imag=2}", R"(report(level=1, format="%s %d"))"));
}

TEST_F(Shop, AValueFollowsFieldsPointersAndIndices) {
  EXPECT_EQ(
      first("put", {"item->label", "item->next->label", "item->flags", "item->change", "item->at"}),
      R"(put(item->label="ab", item->next->label="tail", item->flags=5, item->change=-3, item->at={x=1, y=2.5}))");
  EXPECT_EQ(
      first("put", {"item->words[1]", "item->grid[1]", "item->grid[1][-1]", "item->number",
                    "arg1[0].at.y"}),
      R"(put(item->words[1]="key", item->grid[1]={4, 5, 6}, item->grid[1][-1]=3, item->number=42, arg1[0].at.y=2.5))");
  EXPECT_EQ(first("put", {"item->next->next->flags", "item->text"}),
            "put(item->next->next->flags=?, item->text=0x2a)");
  EXPECT_THAT(trace("find", {"--ftrace-value=find:result->at.x"}).calls.at(1),
              MatchesRegex("find = 0x[0-9a-f]+, result->at.x=1"));
}

TEST_F(Shop, AFormatReplacesTheTypes) {
  EXPECT_EQ(first("put", {"size/x", "mark/d", "item->change/u", "item->number/c", "item->at/x",
                          "weight/f"}),
            "put(size=0x1000, mark=97, item->change=29, item->number='*', item->at={x=0x1, "
            "y=0x4004000000000000}, weight=0.1)");
  EXPECT_EQ(first("report", {"arg3/s", "arg4/d"}), R"(report(arg3="more", arg4=-7))");
  EXPECT_EQ(trace("open_table", {"--ftrace-value=open_table:mode/x", "--ftrace-args=open_table"})
                .calls.at(2),
            R"(open_table(mode=0xffffffff, path="site.conf", cache=NULL))");
}

TEST_F(Shop, ATypeIsFoundInAnotherUnit) {
  EXPECT_EQ(first("hold", {"store->pages", "store[0]"}),
            "hold(store->pages=12, store[0]={mode=READ_WRITE, pages=12})");
}

TEST_F(Shop, TheCallerIsItsFileAndLine) {
  const std::string source = read_file(source_path("test/values/programs/shop.c"));
  const auto line =
      1 + std::count(source.begin(), source.begin() + source.find("  find(&first)"), '\n');
  const std::string place = "shop.c:" + std::to_string(line);
  EXPECT_EQ(first("find", {"caller"}), "find(caller=" + place + ")");
  EXPECT_THAT(trace("", {"--ftrace-if=*:caller==" + place}).calls, ElementsAre("find"));
}

TEST_F(Shop, AConditionIsReadByTheValuesType) {
  EXPECT_EQ(marks({"size>4096"}), "bc");
  EXPECT_EQ(marks({"size==-1"}), "b");
  EXPECT_EQ(marks({"size>=4096", "size<5e3"}), "a");
  EXPECT_EQ(marks({"weight==0.1"}), "a");
  EXPECT_EQ(marks({"weight<-1"}), "b");
  EXPECT_EQ(marks({"mark!='b'"}), "ac");
  EXPECT_EQ(marks({"mark==c"}), "c");
  EXPECT_EQ(marks({"item==NULL"}), "c");
  EXPECT_EQ(marks({"item->change<0"}), "a");
  EXPECT_EQ(marks({"item->flags!=5"}), "b");
  EXPECT_EQ(marks({"item->label~t*"}), "b");
  EXPECT_EQ(marks({"item->words[0]==\"get\""}), "a");
  for (const char* condition : {"mode==APPEND", "mode~A*", "mode<0", "path~*.conf"}) {
    EXPECT_THAT(trace("", {std::string("--ftrace-if=open_table:") + condition,
                           "--ftrace-value=open_table:path"})
                    .calls,
                ElementsAre(R"(open_table(path="site.conf"))"))
        << condition;
  }
}

TEST_F(Shop, AMistakeGetsOneLineWithTheRightNames) {
  EXPECT_EQ(message("--ftrace-value=put:sise"),
            "put has no parameter sise; it has item, size, weight and mark");
  EXPECT_EQ(message("--ftrace-value=put:item->next->lable"),
            "item->next has no field lable; it has label, flags, change, at, next, words, grid, "
            "number and text");
  EXPECT_EQ(message("--ftrace-if=open_table:mode==WRITE"),
            "mode cannot be WRITE; it can be READ_ONLY, READ_WRITE and APPEND");
  EXPECT_THAT(message("--ftrace-value=put:arg5"), HasSubstr("has no parameter arg5"));
  EXPECT_EQ(message("--ftrace-value=put:result"), "put returns nothing");
  EXPECT_EQ(message("--ftrace-value=put:size[0]"), "size is neither an array nor a pointer");
  EXPECT_EQ(message("--ftrace-value=put:weight/d"), "weight is floating-point, so it cannot be /d");
  EXPECT_THAT(message("--ftrace-if=put:item->at>1"), HasSubstr("cannot be compared"));
  EXPECT_THAT(message("--ftrace-if=put:size==big"), HasSubstr("and big is not"));
}

TEST_F(Shop, AValueThatOnlySomeOfTheFunctionsHaveIsNoMistake) {
  const TracedValues traced = trace("find,hold", {"--ftrace-value=find,hold:item->flags"});
  EXPECT_THAT(traced.messages, IsEmpty());
  EXPECT_THAT(traced.calls, ElementsAre("find(item->flags=5)", "hold"));
}

TEST_F(Shop, RunRefusesAFlagThatDoesNotParse) {
  for (const std::string flag : {"--ftrace-value=f:p->", "--ftrace-if=f:result<0"}) {
    const Outcome outcome = run({built_path("bin/ftrace"), "run", flag, "--", "echo", "ran"});
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(flag + ": "));
  }
}

TEST_F(Shop, SourceFlagsChooseByWhereAFunctionIsDefined) {
  EXPECT_THAT(trace("", {"--ftrace-source=programs/store.c"}).calls, ElementsAre("make_store"));
  EXPECT_THAT(trace("", {"--ftrace-source=programs/*", "--ftrace-skip-source=shop.c,*.h"}).calls,
              ElementsAre("make_store"));
  EXPECT_THAT(trace("", {"--ftrace-skip-source=store.c"}).calls,
              testing::AllOf(Contains("main"), Not(Contains("make_store"))));
  EXPECT_EQ(message("--ftrace-source=tore.c"),
            "no function of shop is defined in a file that matches 'tore.c'");
}

TEST_F(Shop, LibraryCallsHaveThePrototypesOfTheHeaders) {
  const std::string functions = "open,write,strncmp,getcwd,strdup";
  EXPECT_THAT(trace(functions, {"--ftrace-libcalls", "--ftrace-args=" + functions}).calls,
              ElementsAre(R"(strdup(s="abcdef"))", R"(strdup = "abcdef")",
                          R"(open(file="/no/such/file", oflag=0))", "open = -1",
                          R"(write(fd=1, buf="abc", n=3))", "write = 3",
                          R"(strncmp(s1="abc", s2="abc", n=3))", "strncmp = 0",
                          MatchesRegex("getcwd.buf=0x[0-9a-f]+, size=1."), "getcwd = NULL"));
}

TEST(ShopBuilds, WithNoDebugInformationOnlyPositionsWork) {
  const Workspace space;
  for (const char* level : {"-g0", "-g1"}) {
    const TracedValues traced = trace_values(
        space, build(space, {level}),
        {"--ftrace-only=open_table,put", "--ftrace-args=put", "--ftrace-value=open_table:arg1/s",
         "--ftrace-value=open_table:result/d", "--ftrace-value=put:arg2",
         "--ftrace-if=put:arg2==5000", "--ftrace-if=open_table:arg2<0"});
    EXPECT_THAT(traced.calls, ElementsAre(R"(open_table(arg1="site.conf"))", "open_table = -5",
                                          "put(arg2=0x1388)"));
    EXPECT_THAT(traced.messages,
                ElementsAre(HasSubstr(
                    "shop has no debug information for put; build it with -g, or use argN")));
  }
}

TEST(ShopBuilds, AnotherConventionShowsNothingWrong) {
  const Workspace space;
  for (const char* compiler : {"gcc", "clang"}) {
    for (const char* level : {"-O0", "-O2"}) {
      EXPECT_THAT(trace_values(space, build(space, {"-g", level}, compiler),
                               {"--ftrace-only=foreign", "--ftrace-args=foreign"})
                      .calls,
                  ElementsAre(MatchesRegex(R"(foreign\(a=[9?], b=[4?]\))"),
                              MatchesRegex("foreign = [5?]")));
    }
  }
}

TEST(ShopBuilds, DebugInformationIsFoundWhereverItIs) {
  const Workspace space;
  const auto check = [&](const std::string& program) {
    const TracedValues traced =
        trace_values(space, program,
                     {"--ftrace-only=open_table,hold,put", "--ftrace-args=open_table",
                      "--ftrace-value=hold:store->pages", "--ftrace-value=put:item->change"});
    EXPECT_THAT(traced.calls,
                testing::IsSupersetOf({kOpen, "hold(store->pages=12)", "put(item->change=-3)"}))
        << program;
    EXPECT_THAT(traced.messages, IsEmpty()) << program;
  };
  check(build(space, {"-gdwarf-4", "-gz", "-fdebug-types-section"}, "gcc", "old"));
  check(build(space, {"-g", "-gsplit-dwarf"}, "gcc", "split"));
  check(build(space, {"-g", "-gsplit-dwarf", "-O0"}, "clang", "clang_split"));

  build(space, {"-g"});
  ASSERT_EQ(space
                .shell("cp shop twin && dwz -m common -M $PWD/common shop twin && objcopy "
                       "--only-keep-debug shop shop.debug && "
                       "objcopy --strip-all --add-gnu-debuglink=shop.debug shop")
                .exit_code,
            0);
  check(space.path("shop"));
}

TEST(ShopBuilds, OnlyAPlanThatHadItsDebugInformationIsCached) {
  const Workspace space;
  const std::string program = build(space, {"-g", "-gsplit-dwarf"});
  const Arguments flags = {"--ftrace-only=open_table", "--ftrace-args=open_table"};
  ASSERT_EQ(space.shell("mkdir away && mv *.dwo away").exit_code, 0);
  EXPECT_THAT(trace_values(space, program, flags).messages,
              ElementsAre(HasSubstr(".dwo is missing")));
  ASSERT_EQ(space.shell("mv away/* .").exit_code, 0);
  EXPECT_EQ(trace_values(space, program, flags).calls.at(0), kOpen);
  ASSERT_EQ(space.shell("rm *.dwo").exit_code, 0);
  EXPECT_EQ(trace_values(space, program, flags).calls.at(0), kOpen);
}

TEST(ShopBuilds, FoldedFunctionsShowOnlyWhatTheyDeclareAlike) {
  const Workspace space;
  const std::string source = space.write("folded.c", R"(
    volatile long sink;
    __attribute__((noinline)) void by_number(int id, long number) { sink = id; sink = number; }
    __attribute__((noinline)) void by_name(int id, const char* name) { sink = id; sink = (long)name; }
    int main(void) { by_number(1, 2); by_name(3, "x"); })");
  const std::string program = space.build_plainly(
      "gcc", source, {"-g", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"});
  EXPECT_THAT(trace_values(space, program, {"--ftrace-only=by_*", "--ftrace-args=by_*"}).calls,
              ElementsAre(MatchesRegex(R"(.*\(id=1, [a-z]+=\?\))"),
                          MatchesRegex(R"(.*\(id=3, [a-z]+=\?\))")));
}

}  // namespace
}  // namespace ftrace::test
