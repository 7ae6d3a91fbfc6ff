// Values reach every output, in every way of starting a trace.

#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>

#include "test/capture/capture_test.h"
#include "test/runtime/plans/planned.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kBasics[] = R"(add(a=2, b=-7)
<add = -5
many(a=1, b=2, c=3, d=4, e=5, f=6, g=77, h="tab\t\"q\" é\377")
<many = 77
scale(by=2.5, small=0.1)
<scale = 0.2500000037252903
third(x=1)
<third = 0.33333333333333333334
open_table(path="users.db", mode=WRITABLE, cache=NULL, at={x=1, y=2.5})
<open_table = "sers.db"
)";
const Arguments kBasicFlags = {"--ftrace-only=add,many,scale,third,open_table", "--ftrace-args=*"};

constexpr char kJumpers[] = "direct,indirect,twice,foreign,nested";
constexpr char kTailResults[] =
    "direct = 4\nindirect = 6\ndirect = 24\ntwice = 24\nforeign = 42\n"
    "direct = 4\ndirect = 210\nnested = 210\n";

std::string results(const std::string& log) {
  std::string all;
  const CallLog parsed(log);
  for (const CallLine& line : parsed.lines()) all += line.kind == "RET" ? line.text + "\n" : "";
  return all;
}

std::string passing() { return built(kPassing, {"-g", "-pie"}); }

class Values : public Traced {
 protected:
  // The log of a trace, which a recording of it must repeat.
  std::string logged(const Arguments& command) const {
    const std::string log = succeed(command).err;
    succeed(command + Arguments{"--ftrace-record=recording"});
    EXPECT_EQ(texts(tool({"log", "recording"})), texts(log));
    return log;
  }
  std::string attached(const Process& process, const Arguments& flags) const {
    return succeed(Arguments{built_path("bin/ftrace"), "attach", std::to_string(process.pid()),
                             "--for=300ms"} +
                   flags)
        .err;
  }
};

class ValuesOnLibc : public Values, public testing::WithParamInterface<std::string> {
 protected:
  std::string program() const { return built(kPassing, {"-g", GetParam()}); }
};
INSTANTIATE_TEST_SUITE_P(, ValuesOnLibc, testing::Values("-pie", "-static", "--libc=mini"),
                         libc_name);

TEST_P(ValuesOnLibc, ShowByTheirTypes) {
  const std::string log = logged(Arguments{program(), "basics"} + kBasicFlags);
  EXPECT_EQ(texts(log), kBasics);
  EXPECT_EQ(CallLog(log).other_text(), "");
}

TEST_P(ValuesOnLibc, OutliveTailJumps) {
  const std::string args = std::string("--ftrace-args=") + kJumpers;
  const Arguments command = {program(), "tails", args};
  EXPECT_EQ(results(logged(command + Arguments{"--ftrace-under=tails"})), kTailResults);
  EXPECT_EQ(results(logged(command + Arguments{std::string("--ftrace-only=") + kJumpers})),
            kTailResults);
  EXPECT_EQ(results(succeed(command).err), kTailResults);
  for (const char* flag : {"--ftrace-stats", "--ftrace-slow=tails:1ns", "--ftrace-min=1ns",
                           "--ftrace-ring=1M", "--ftrace-clock=monotonic"}) {
    succeed(command + Arguments{"--ftrace-record=recording", flag});
    EXPECT_EQ(results(tool({"log", "recording"})), kTailResults) << flag;
  }
}

TEST_P(ValuesOnLibc, ComeThroughTheVariableTheApiAndAttach) {
  EXPECT_THAT(succeed({program(), "basics"}, with_variable("--ftrace-args=add")).err,
              HasSubstr(" add(a=2, b=-7)\n"));
  EXPECT_EQ(texts(succeed({program(), "configured"}).err), "add(a=3, b=4)\n<add = 7\n");
  const Process process({program(), "forever"});
  ASSERT_TRUE(process.await_output("ready"));
  EXPECT_THAT(texts(attached(process, {"--ftrace-only=add", "--ftrace-args=add"})),
              HasSubstr("add(a=20, b=22)\n<add = 42\n"));
}

TEST_F(Values, NameNoCallerThatATailJumpHides) {
  EXPECT_THAT(
      texts(logged({passing(), "tails", "--ftrace-only=direct", "--ftrace-value=direct:caller"})),
      testing::ContainsRegex(
          "^direct\\(caller=[a-z/]*passing.c:[0-9]+\\)\ndirect\\(caller=\\?\\)\n"));
}

TEST_F(Values, OfACallWhoseReturnCannotBeSeenAreUnknown) {
  const Arguments command = {passing(), "unseen", "--ftrace-only=compare,leaf,*give_up",
                             "--ftrace-value=compare,*give_up:result"};
  const std::string expected = "compare\n<compare = ?\nleaf\njump_and_give_up\n give_up\nleaf\n";
  EXPECT_EQ(texts(logged(command)), expected);
}

TEST_F(Values, NeedNoRebuild) {
  const std::string program = built_plainly("gcc", kPassing, {"-g"});
  EXPECT_EQ(texts(succeed(under_run(kBasicFlags, {program, "basics"})).err), kBasics);
  EXPECT_EQ(
      results(
          succeed(under_run({std::string("--ftrace-args=") + kJumpers}, {program, "tails"})).err),
      kTailResults);
  const Process process({program, "forever"});
  ASSERT_TRUE(process.await_output("ready"));
  EXPECT_THAT(texts(attached(process, {"--ftrace-only=add", "--ftrace-args=add"})),
              HasSubstr("add(a=20, b=22)\n<add = 42\n"));
}

TEST_F(Values, OfLibraryCallsHaveTheirPrototypes) {
  const std::string log =
      logged({passing(), "tails", "--ftrace-libcalls=strtol", "--ftrace-under=foreign",
              "--ftrace-args=strtol", "--ftrace-value=foreign:result"});
  EXPECT_THAT(texts(log), testing::MatchesRegex("foreign\n strtol\\(.*=\"42\", .*=NULL, .*=10\\)\n"
                                                " <strtol = 42\n<foreign = 42\n"));
}

// The program imports it as __isoc99_sscanf or __isoc23_sscanf.
TEST_F(Values, OfALibraryCallGoByTheNameInTheSource) {
  write("scan.c",
        "#include <stdio.h>\nint main(void) { int n; return sscanf(\"7\", \"%d\", &n) != 1; }");
  EXPECT_EQ(texts(logged({build(path("scan.c"), {}), "--ftrace-libcalls=sscanf",
                          "--ftrace-only=sscanf", "--ftrace-args=sscanf"})),
            "sscanf(s=\"7\", format=\"%d\")\n<sscanf = 1\n");
}

TEST_F(Values, FollowALibraryThatIsLoadedTwice) {
  write("plugin.c", "int plug(const char* name) { return name[0]; }");
  write("host.c", R"(#include <dlfcn.h>
    int main(void) {
      for (int i = 0; i < 2; i++) {
        void* library = dlopen("./plugin.so", RTLD_NOW);
        ((int (*)(const char*))dlsym(library, "plug"))(i ? "B" : "A");
        dlclose(library);
      }
    })");
  build(path("plugin.c"), {"-g", "-shared", "-fPIC"}, "plugin.so");
  EXPECT_EQ(texts(logged({build(path("host.c"), {"-g"}), "--ftrace-only=plug", "--ftrace-args=plug",
                          "--ftrace-value=plug:caller"})),
            "plug(name=\"A\", caller=host.c:5)\n<plug = 65\n"
            "plug(name=\"B\", caller=host.c:5)\n<plug = 66\n");
}

// A seccomp filter that the runtime knows of keeps it from running the tool.
TEST_F(Values, ByPositionNeedNoTool) {
  const Arguments flags = {"--ftrace-only=add,many,scale", "--ftrace-value=add:arg2/d",
                           "--ftrace-value=add:result/x",  "--ftrace-value=many:arg7/c",
                           "--ftrace-value=many:arg8/s",   "--ftrace-value=scale:arg1/f",
                           "--ftrace-value=scale:result/f"};
  const Launch launch = {.environment = {"XDG_CACHE_HOME=" + path("cache")}};
  const auto without_tool = [&](const Arguments& more) {
    return succeed(refusing(SYS_memfd_create, -1, 0, ENOSYS,
                            Arguments{passing(), "basics"} + flags + more),
                   launch)
        .err;
  };
  constexpr char kExpected[] = R"(add(arg2=-7)
<add = 0xfffffffb
many(arg7='M', arg8="tab\t\"q\" é\377")
scale(arg1=2.5)
<scale = 0.2500000037252903
)";
  const std::string log = without_tool({});
  EXPECT_EQ(texts(log), kExpected);
  EXPECT_EQ(CallLog(log).other_text(), "");
  const std::string more = without_tool({"--ftrace-args=add"});
  EXPECT_EQ(texts(more), kExpected);
  EXPECT_THAT(CallLog(more).other_text(), testing::MatchesRegex("ftrace: cannot look up [^\n]*\n"));
}

TEST_F(Values, ComeFromTheCacheTheSecondTime) {
  const Launch launch = {.environment = {"XDG_CACHE_HOME=" + path("cache")}};
  const Arguments command = Arguments{passing(), "basics"} + kBasicFlags;
  succeed(command, launch);
  EXPECT_EQ(texts(succeed(refusing(SYS_memfd_create, -1, 0, ENOSYS, command), launch).err),
            kBasics);
  shell(
      "for plan in cache/ftrace/values/*; do printf damage | dd of=$plan bs=1 seek=70 "
      "conv=notrunc; done");
  EXPECT_EQ(texts(succeed(command, launch).err), kBasics);
}

TEST_F(Values, StayWithTheirCallsInFullBlocksAndRings) {
  for (const char* flag : {"--ftrace-waits=on", "--ftrace-ring=4K", "--ftrace-ring=256K"}) {
    SCOPED_TRACE(flag);
    succeed({passing(), "threads", "--ftrace-args=note", "--ftrace-record=recording", flag});
    std::map<uint64_t, long> latest;
    size_t calls = 0;
    const CallLog log = recorded();
    for (const CallLine& line : log.lines()) {
      if (!line.text.starts_with("note(")) {
        if (line.kind != "RET" || !latest.contains(line.tid)) continue;
        ASSERT_EQ(line.text, "note = " + std::to_string(latest[line.tid]));
        continue;
      }
      const long number =
          latest.contains(line.tid) ? latest[line.tid] + 1 : std::stol(line.text.substr(12));
      ASSERT_EQ(line.text, "note(number=" + std::to_string(number) + ", text=\"" +
                               static_cast<char>('a' + number % 26) + "\")");
      latest[line.tid] = number;
      calls++;
    }
    EXPECT_THAT(latest, testing::SizeIs(2));
    EXPECT_THAT(latest, testing::Each(testing::Pair(testing::_, 19999)));
    EXPECT_EQ(calls == 40000, std::string_view(flag).starts_with("--ftrace-waits"));
  }
}

TEST_F(Values, SayWhichCallWasSlow) {
  for (const Arguments& flags : {Arguments{"--ftrace-slow=handle:25ms"},
                                 Arguments{"--ftrace-slow=handle:25ms", "--ftrace-meanwhile"},
                                 Arguments{"--ftrace-min=25ms"}}) {
    succeed(Arguments{passing(), "requests", "--ftrace-record=recording",
                      "--ftrace-value=handle:request->key", "--ftrace-value=handle:result"} +
            flags);
    const std::string log = tool({"log", "recording"});
    EXPECT_THAT(log, HasSubstr(" handle(request->key=\"big.conf\")\n")) << flags.back();
    EXPECT_THAT(log, HasSubstr(" handle = 500\n")) << flags.back();
  }
}

TEST_F(Values, AreInTheReportOfACrash) {
  const Outcome outcome = run({passing(), "crash", "--ftrace-last=3", "--ftrace-args=fall,add"});
  EXPECT_EQ(outcome.signal, SIGSEGV);
  EXPECT_THAT(outcome.err, HasSubstr("#0 fall(depth=0, why=\"on purpose\") (2 deep)\n"));
  EXPECT_THAT(outcome.err, HasSubstr(" add(a=1, b=1)\n"));
  EXPECT_THAT(outcome.err, HasSubstr(" add(a=0, b=1)\n"));
}

TEST_F(Values, FollowFibers) {
  EXPECT_EQ(results(logged({passing(), "fibers", "--ftrace-args=task"})),
            "task = 100\ntask = 101\n");
  EXPECT_EQ(
      texts(succeed({passing(), "fibers", "--ftrace-if=task:id==1", "--ftrace-args=task"}).err),
      "task(id=1)\n pause_fiber\n  leaf\n<task = 101\n");
}

TEST_F(Values, DifferBetweenTwoTraces) {
  const Process process(
      {passing(), "forever", "--ftrace-out=own.log", "--ftrace-sync", "--ftrace-value=add:a"},
      {.directory = directory()});
  ASSERT_TRUE(process.await_output("ready"));
  EXPECT_THAT(
      attached(process, {"--ftrace-value=add:b", "--ftrace-value=add:result"}),
      testing::AllOf(HasSubstr("add(b=22)\n"), HasSubstr("add = 42\n"), Not(HasSubstr("a=20"))));
  EXPECT_THAT(read("own.log"), testing::AllOf(HasSubstr("add(a=20)\n"), Not(HasSubstr("RET")),
                                              Not(HasSubstr("b=22"))));
}

TEST_F(Values, ChooseCalls) {
  const auto chosen = [&](const Arguments& flags) {
    return texts(
        logged(Arguments{passing(), "requests", "--ftrace-value=handle:request->size"} + flags));
  };
  constexpr char kBig[] = "handle(request->size=500)\n leaf\n";
  constexpr char kSmall[] = "handle(request->size=5)\n leaf\n";
  EXPECT_EQ(chosen({"--ftrace-if=handle:request->size>100"}), kBig);
  EXPECT_EQ(chosen({"--ftrace-if=handle:request->key~*.conf"}), kBig);
  EXPECT_EQ(chosen({"--ftrace-if=handle:request->key==big.conf", "--ftrace-only=leaf"}), kBig);
  EXPECT_EQ(chosen({"--ftrace-if=handle:request->key==a:b"}), "");
  EXPECT_EQ(chosen({"--ftrace-if=handle:request->next->size>=0"}), std::string(kSmall) + kSmall);
  EXPECT_EQ(chosen({"--ftrace-if=handle:request->size<501", "--ftrace-if=handle:request->size!=5"}),
            kBig);
  EXPECT_EQ(chosen({"--ftrace-if=handle:request->size>100", "--ftrace-skip=handle"}), "leaf\n");
  EXPECT_EQ(chosen({"--ftrace-if=handle:request->size>100", "--ftrace-under=handle"}),
            std::string(kSmall) + kBig + kSmall);
  EXPECT_EQ(texts(succeed({passing(), "basics", "--ftrace-if=scale:by>2.25"}).err), "scale\n");
  EXPECT_EQ(texts(succeed({passing(), "basics", "--ftrace-if=scale:small<-1"}).err), "");
}

TEST_F(Values, ChooseFunctionsByTheirSource) {
  const std::string program = built(kPassing, {"-g", "--libc=mini"});
  const auto log = [&](const std::string& flag) { return logged({program, "tails", flag}); };
  EXPECT_THAT(log("--ftrace-source=programs/pass*.c"),
              testing::AllOf(HasSubstr(" foreign\n"), Not(HasSubstr("strtol"))));
  EXPECT_THAT(log("--ftrace-skip-source=passing.c"),
              testing::AllOf(Not(HasSubstr(" foreign\n")), HasSubstr("strtol")));
}

TEST_F(Values, AreForTheFilesOwnerAlone) {
  write("recording", "from an earlier run");
  succeed({passing(), "snapshot", "--ftrace-args=add", "--ftrace-out=log",
           "--ftrace-record=recording"});
  for (const char* name : {"log", "recording", "copy"}) {
    struct stat status = {};
    ASSERT_EQ(stat(path(name).c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & 0777, 0600) << name;
  }
  std::filesystem::remove(path("copy"));
  std::filesystem::create_symlink("new", path("copy"));
  succeed({passing(), "snapshot", "--ftrace-args=add", "--ftrace-record=recording"});
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(path("new")).permissions(),
            perms::owner_read | perms::owner_write);
}

TEST_F(Values, MistakesAreNamed) {
  const Outcome outcome = run({passing(), "--ftrace-value=std::sort"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("expected GLOB:VALUE"));
  EXPECT_THAT(run({passing(), "--ftrace-if=add:a"}).err, HasSubstr("expected GLOB:CONDITION"));
  EXPECT_EQ(CallLog(succeed({passing(), "--ftrace-args=absent"}).err).other_text(),
            "ftrace: --ftrace-args: no function matches 'absent'\n");
  EXPECT_THAT(CallLog(succeed({passing(), "--ftrace-value=open_table:paht"}).err).other_text(),
              testing::MatchesRegex("ftrace: [^\n]*paht[^\n]*path, mode, cache[^\n]*\n"));
}

}  // namespace
}  // namespace ftrace::test
