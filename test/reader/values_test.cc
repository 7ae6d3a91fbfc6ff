// Functions' arguments and results in each command, and choosing calls by them.

#include "test/reader/reader_test.h"
#include "test/reader/valued.h"
#include "test/syscalls/recordings.h"

namespace ftrace::test {
namespace {

using testing::EndsWith;
using testing::StartsWith;

class Valued : public ReaderTest {
 protected:
  Valued() { given(with_values(three_requests())); }

  // The requests that a condition lets through, each as its result.
  std::string chosen(const std::string& flags) const {
    return shell("ftrace log run " + flags + " | awk '/^RET.* request = / {printf \"%s \", $NF}'")
        .out;
  }

  std::string failure(const std::string& command, const Arguments& flags, int status = 1) const {
    const Outcome outcome = ftrace(command, flags);
    EXPECT_EQ(outcome.exit_code, status);
    return outcome.err;
  }

  void given_keys(const std::vector<std::string>& data) {
    Events events;
    for (size_t i = 0; i < data.size(); i++) {
      result(arguments(events.enter(kRequest, 100 * i), data[i]), i).exit(100 * i + 50);
    }
    given(with_values(events));
  }
};

// These hold for a recording and for its saved log alike.
class AnyValued : public Valued, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override { save_log(); }
  void save_log() {
    if (GetParam()) given(output("log"));
  }
};

INSTANTIATE_TEST_SUITE_P(, AnyValued, testing::Bool(),
                         [](const auto& is_log) { return is_log.param ? "Log" : "Recording"; });

TEST_P(AnyValued, TheLogHasArgumentsAndReturns) {
  const Lines log = lines_of(output("log"));
  EXPECT_THAT(logged({"--to=1us"}),
              ElementsAre("main", "  request(key=\"a\", mode=READ)",
                          "    allocate(size=16, at={x=-7, y=2.5})", "    read_page(number=7)",
                          "      parse", "    read_page = 0", "  request = 0"));
  EXPECT_EQ(log[6], "RET     100     100                400        32   request = 0");
}

TEST_P(AnyValued, CallsNameThem) {
  const std::string object = R"({"key": "b", "mode": "WRITE", "result": -5})";
  EXPECT_THAT(output("calls", {"--format=json"}),
              AllOf(HasSubstr("\"values\": " + object), HasSubstr("\"values\": {}"),
                    HasSubstr(R"({"size": 16, "at": "{x=-7, y=2.5}"})")));
  EXPECT_THAT(output("calls"), HasSubstr("  request(key=\"b\", mode=WRITE) = -5\n"));
  EXPECT_THAT(
      lines_of(output("calls", {"--format=csv", "--only=read_page", "--lines=1"})),
      ElementsAre(EndsWith(",end,values"), EndsWith(R"(,"{""number"": 7, ""result"": 0}")")));
}

TEST_P(AnyValued, WhereKeepsTheCallsThatMeetItWithWhatTheyCall) {
  EXPECT_THAT(logged({"--where=read_page:result<0"}),
              ElementsAre("read_page(number=8)", "  parse", "read_page = -5"));
  for (const auto& [condition, results] : {std::pair{"key==a", "0 1 "},
                                           {"key!=\"a\"", "-5 "},
                                           {"key~?", "0 -5 1 "},
                                           {"key>a", "-5 "},
                                           {"key==NULL", ""},
                                           {"mode==WRITE", "-5 1 "},
                                           {"mode~RE*", "0 "},
                                           {"result>=0", "0 1 "},
                                           {"result<=-5", "-5 "},
                                           {"result==0x1", "1 "},
                                           {"result>0.5", "1 "}}) {
    EXPECT_EQ(chosen("'--where=request:" + std::string(condition) + "'"), results) << condition;
  }
  EXPECT_THAT(logged({"--where=allocate:at.x<-8"}), ElementsAre(StartsWith("allocate(size=32,")));
}

TEST_P(AnyValued, ConditionsOnOneFunctionMustAllHold) {
  EXPECT_EQ(chosen("--where=request:key==a --where=request:mode==WRITE"), "1 ");
  EXPECT_THAT(rows({"--where=request:key==b", "--where=*:size<20"}),
              ElementsAre(StartsWith("allocate,2,"), StartsWith("parse,1,"),
                          StartsWith("read_page,1,"), StartsWith("request,1,")));
  EXPECT_THAT(logged({"--where=read_page:result<0", "--under=main", "--depth=1"}),
              ElementsAre("read_page(number=8)", "read_page = -5"));
}

TEST_P(AnyValued, AWrongNameGetsTheRightOnes) {
  EXPECT_EQ(
      failure("log", {"--where=allocate:at.z==1"}),
      "ftrace: --where: run has no value \"at.z\" of allocate; it has size, at, at.x, at.y\n");
  EXPECT_THAT(failure("report", {"--by=kye"}), HasSubstr("no value \"kye\"; it has key, mode, "));
  EXPECT_THAT(failure("report", {"--by=key", "--sum=size"}),
              HasSubstr("of request; it has key, mode, result"));
  EXPECT_THAT(failure("tree", {"--where=parse:n>1"}),
              HasSubstr("no values of parse; trace with --ftrace-args"));
  EXPECT_THAT(failure("log", {"--where=request"}, 2), StartsWith("ftrace: --where=request: "));
  EXPECT_THAT(failure("log", {"--where=allocate:size>4K"}),
              HasSubstr("size is a number, and \"4K\" is not"));
  EXPECT_THAT(failure("report", {"--sort=sum"}, 2), HasSubstr("needs --sum"));
}

TEST_P(AnyValued, HostileStringsStayText) {
  const std::string key = "=1,\";) = 2\n<b>\\\x1b\xff(x=é";
  given_keys({string_datum(key)});
  save_log();
  const std::string shown = R"("=1,\";) = 2\n<b>\\\033\377(x=é")";
  EXPECT_THAT(logged(), ElementsAre("request(key=" + shown + ", mode=?)", "request = 0"));
  EXPECT_EQ(chosen("'--where=request:key==" + shown + "'"), "0 ");
  const std::string python = " | python3 -c 'import csv, json, sys; print(end=";
  const std::string decoded = "=1,\";) = 2\n<b>\\\x1b\\xff(x=é";
  EXPECT_EQ(shell("ftrace calls run --format=json" + python +
                  R"(json.load(sys.stdin)[0]["values"]["key"])')")
                .out,
            decoded);
  EXPECT_EQ(shell("ftrace calls run --format=csv" + python +
                  R"(json.loads(list(csv.reader(sys.stdin))[1][7])["key"])')")
                .out,
            decoded);
  EXPECT_THAT(rows({"--by=key"}), ElementsAre(EndsWith(R"(,"'=1,"";) = 2\x0a<b>\\x1b\xff(x=é")")));
  EXPECT_THAT(output("export", {"--format=folded", "--by=key"}),
              StartsWith(R"(request(key="=1,\"\x3b) = 2\n)"));
  EXPECT_THAT(output("flame", {"--by=key"}), AllOf(HasSubstr("&lt;b&gt;"), Not(HasSubstr("<b>"))));
}

TEST_P(AnyValued, WhatIsNotKnownMeetsNoCondition) {
  given_keys({"", string_datum("abc", kCutString), datum(uint64_t{0}), string_datum("abc")});
  save_log();
  EXPECT_EQ(chosen("--where=request:key!=x"), "1 3 ");
  EXPECT_EQ(chosen("--where=request:key==abc"), "3 ");
  EXPECT_EQ(chosen("--where=request:key!=abcd"), "3 ");
  EXPECT_EQ(chosen("'--where=request:key~*c'"), "3 ");
  EXPECT_EQ(chosen("'--where=request:key~a*'"), "1 3 ");
  EXPECT_EQ(chosen("--where=request:key==NULL"), "2 ");
  EXPECT_EQ(chosen("'--where=request:key~*'"), "1 3 ");
  EXPECT_THAT(failure("report", {"--sum=mode"}, 0),
              HasSubstr("the sums leave out 4 calls whose mode"));
}

TEST_F(Valued, AnEnumComparesByItsNumberToo) {
  EXPECT_EQ(chosen("--where=request:mode==2"), "-5 1 ");
  EXPECT_EQ(chosen("'--where=request:mode<WRITE'"), "0 ");
  EXPECT_THAT(failure("log", {"--where=request:mode!=RAED"}), HasSubstr("or one of READ, WRITE"));
}

TEST_F(Valued, OfSeveralFilesOnlyOneNeedsTheValueOrTheThread) {
  work.write("plain", Recording().events(two_requests(), {.stream = 2}).bytes());
  const Outcome outcome = shell("ftrace report plain run --sum=size --format=csv");
  EXPECT_THAT(outcome.out, EndsWith("\nallocate,3,30,30,10,10,10,4144\n"));
  EXPECT_THAT(outcome.err, HasSubstr("plain has no values"));
  EXPECT_THAT(shell("ftrace flame plain run --by=key").out, HasSubstr("allocate (10ns"));
  EXPECT_EQ(shell("ftrace report plain plain --sum=size").exit_code, 1);
  EXPECT_THAT(rows({"plain", "--thread=101"}), Contains(StartsWith("handle,2,")));
  EXPECT_THAT(failure("report", {"plain", "--thread=7"}),
              HasSubstr("no thread in any of the files"));
}

TEST_F(Valued, AReportHasARowForEachValue) {
  EXPECT_THAT(rows({"--by=key"}), ElementsAre("request,2,800,640,300,500,500,a",
                                              "request,1,2000,1920,2000,2000,2000,b"));
  EXPECT_THAT(rows({"--by=result", "--only=read_page"}),
              ElementsAre(EndsWith(",70,-5"), EndsWith(",70,0"), EndsWith(",70,1")));
  EXPECT_THAT(rows({"--sum=size"}), ElementsAre("allocate,3,30,30,10,10,10,4144"));
  EXPECT_THAT(rows({"run", "--sum=at.y"}), ElementsAre("allocate,6,60,60,10,10,10,15"));
  EXPECT_THAT(lines_of(output("report", {"--by=key", "--sum=result"})),
              ElementsAre(EndsWith("function  sum  value"), EndsWith("request   1    \"a\""),
                          EndsWith("request   -5   \"b\"")));
  EXPECT_THAT(output("report", {"--by=mode", "--sum=result", "--format=json"}),
              HasSubstr(R"("sum": -4, "value": "WRITE", )"));
}

TEST_F(Valued, ARowCountsItsRecursionOnce) {
  Events events;
  for (const auto& [start, number] : {std::pair{0, 1}, {10, 2}, {20, 1}}) {
    arguments(events.enter(kReadPage, start), datum(number));
  }
  given(with_values(events.exit(30).exit(60).exit(100)));
  EXPECT_THAT(rows({"--by=number"}),
              ElementsAre("read_page,2,100,60,10,100,100,1", "read_page,1,50,40,50,50,50,2"));
}

TEST_F(Valued, TheTreeAndASlowCallsHeadingSayWhichCallItWas) {
  EXPECT_THAT(output("tree"), HasSubstr("  request(key=\"b\", mode=WRITE) = -5  [the longest]"));
  EXPECT_THAT(output("tree", {"--slow=request:450ns"}),
              AllOf(StartsWith("slowest: request(key=\"b\", mode=WRITE) = -5 took 2.00us"),
                    HasSubstr("slow call 2: request(key=\"a\", mode=WRITE) = 1 took 500ns")));
}

TEST_F(Valued, EveryExportHasThem) {
  EXPECT_THAT(output("export", {"--format=chrome"}),
              HasSubstr(R"("request","args":{"key": "b", "mode": "WRITE", "result": -5})"));
  EXPECT_THAT(output("export", {"--format=perfetto"}),
              AllOf(HasSubstr("\x52\x04mode\x32\x05WRITE"), HasSubstr("\x52\x06result\x20\x01")));
  EXPECT_THAT(lines_of(output("export", {"--format=folded", "--by=result"})),
              Contains("main;request(result=-5);read_page(result=-5);parse 20"));
  EXPECT_THAT(shell("ftrace export run --format=pprof --by=key | gunzip").out,
              AllOf(HasSubstr("request(key=\"a\")"), HasSubstr("request(key=\"b\")")));
  EXPECT_THAT(output("flame", {"--by=key", "--reverse"}),
              HasSubstr("request(key=&quot;b&quot;) (1.92us"));
}

TEST_F(Valued, ACallWhoseEntryWasOverwrittenHasOnlyItsResult) {
  Events events(1000);
  events.stack(StackReason::kCheckpoint, {{kRequest, 16, 10}}, 1000);
  result(events, 3).exit(2000);
  arguments(events.enter(kRequest, 2100), string_datum("c")).exit(2200);
  arguments(events.enter(kRequest, 2300), string_datum("d")).unwind(1, 2400);
  given(with_values(events, {.sequence = 5}));
  EXPECT_THAT(logged(), ElementsAre("request", "request = 3", "request(key=\"c\", mode=?)",
                                    "request = ?", "request(key=\"d\", mode=?)"));
  EXPECT_THAT(output("tree"), HasSubstr(" request = 3  [the longest]"));
}

TEST_F(Valued, ACallThatYieldsHasThoseOfAllItsParts) {
  Events events;
  arguments(events.enter(kRequest, 100), string_datum("a") + datum(1)).suspend(7, 200);
  events.call(kSleep, 300, 400).resume(kRequest, 100, 7, 500).call(kParse, 600, 700);
  given(with_values(result(events, 9).exit(800), {.flags = recording::kHasResumed}));
  EXPECT_THAT(output("calls"), HasSubstr("request(key=\"a\", mode=READ) = 9"));
  for (const char* condition : {"--where=request:key==a", "--where=request:result==9"}) {
    EXPECT_THAT(logged({condition}), ElementsAre(StartsWith("request("), "  parse", "request = 9"));
  }
}

TEST_F(Valued, ALogsNamesMayHaveParenthesesAndItsReturnsNoCall) {
  const std::string columns = "     100     100                400        32 ";
  const std::string log = "RET" + columns + "earlier = 1\n" + "FUN" + columns +
                          "(anonymous namespace)::f(int)(a=1, ...)\n" + "FUN" + columns +
                          "{lambda()#1}::operator()\n" + "FUN" + columns +
                          "A::operator=(this=0x10)\n" + "RET" + columns +
                          "A::operator= = 0x10, result->n=3\n";
  given(log);
  EXPECT_EQ(output("log"), log);
  EXPECT_THAT(rows(), ElementsAre("(anonymous namespace)::f(int),1,,,,,", "A::operator=,1,,,,,",
                                  "earlier,0,,,,,", "{lambda()#1}::operator(),1,,,,,"));
  EXPECT_THAT(rows({"--sum=result->n"}), ElementsAre("A::operator=,1,,,,,,3"));
}

TEST_F(Valued, SystemCallsAreChosenInTheSameWay) {
  given(with_system_calls(opens_and_syncs()));
  EXPECT_THAT(logged({"--where=SYS_*:error==ENOENT"}), ElementsAre(HasSubstr("a<b>.conf")));
  EXPECT_THAT(rows({"--where=SYS_*:arg1==3"}), ElementsAre(StartsWith("SYS_fsync,2,")));
  EXPECT_THAT(rows({"--only=SYS_openat", "--by=error"}),
              ElementsAre(EndsWith(",ENOENT"), EndsWith(",none")));
}

TEST_F(Valued, AFileThatHoldsThemIsForItsOwnerAlone) {
  const auto mode_after = [&](const std::string& command) {
    return shell("umask 022; ftrace " + command + " -o out && stat -c %a out && rm out").out;
  };
  for (const char* command :
       {"log run", "tree run", "calls run", "report run --by=key", "flame run --by=key",
        "export run --format=chrome", "export run --format=pprof --by=key", "view run"}) {
    EXPECT_EQ(mode_after(command), "600\n") << command;
  }
  EXPECT_EQ(mode_after("report run"), "644\n");
  shell("touch out; chmod 666 out");
  EXPECT_EQ(mode_after("log run"), "600\n");
}

}  // namespace
}  // namespace ftrace::test
