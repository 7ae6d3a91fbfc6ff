// Saved call logs, files that are cut short, damaged or foreign, and the command line.

#include <random>

#include "test/reader/reader_test.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/print/log.h"
#include "tool/reader/print/report.h"
#include "tool/reader/print/tree.h"
#include "tool/reader/trace/open_trace.h"

namespace ftrace::test {
namespace {

using testing::StartsWith;

const std::string kLog =
    "FUN   41872   41872            183'402        48 main\n"
    "FUN   41872   41872            183'431       112   parse\n"
    "FUN   41872   41873            183'440        16 worker\n"
    "FUN   41872   41872            183'460    30'004     operator new\n"
    "MRK   41872   41872            183'470    30'004       hit 1 \"a b\"\n"
    "FUN   41872   41873        900'183'480        32   parse\n"
    "FUN   41872   41872        900'183'522       112   parse\n";

class SavedLog : public ReaderTest {
 protected:
  SavedLog() { work.write("log", kLog); }

  void expect_same(const std::string& pipeline) const {
    const Outcome outcome = shell("< log " + pipeline + " | ftrace log -");
    EXPECT_EQ(outcome.out, kLog) << pipeline;
    EXPECT_EQ(outcome.err, "") << pipeline;
  }
};

TEST_F(SavedLog, GivesCountsOnly) {
  given(kLog);
  EXPECT_THAT(rows(),
              ElementsAre("main,1,,,,,", "operator new,1,,,,,", "parse,3,,,,,", "worker,1,,,,,"));
  EXPECT_THAT(output("report", {"--format=json"}), HasSubstr(R"("calls": 3, "total_ns": null)"));
  EXPECT_EQ(output("tree", {"--thread=41872"}),
            "thread 41872 of process 41872: 4 calls\n"
            "     calls  function\n"
            "         1  main\n"
            "         2    parse\n"
            "         1      operator new\n"
            "         1        hit 1 \"a b\"  [marker]\n");
  EXPECT_THAT(output("flame"), HasSubstr("main (1 call, 4 with its callees, 66.67%)"));
  EXPECT_THAT(output("export", {"--format=folded"}), HasSubstr("main;parse 2\n"));
  EXPECT_THAT(ftrace("export", {"--format=chrome"}).err, HasSubstr("is a call log"));
}

TEST_F(SavedLog, ReadsTheSameHoweverItWasSaved) {
  expect_same("cat");
  expect_same("gzip");
  expect_same(R"(sed 's/$/\r/')");
  expect_same(R"(sed 's/$/\r/' | gzip)");
  expect_same(R"(tr '\n' '\r')");
  expect_same(R"(sed '1s/^/\xef\xbb\xbf/; s/$/  /')");
  expect_same("sed 's/^/Dec 25 06:00:00 host server[1]: /'");
  expect_same("head -c -1");
  expect_same("grep --color=always -E 'ars|FUN|187'");
  expect_same(R"(sed "s/ /\xc2\xa0/g; s/'/\xe2\x80\x99/g")");
  expect_same("split -l 3 --filter=gzip");
}

TEST_F(SavedLog, IgnoresWhatTheProgramWroteItself) {
  expect_same(R"(sed 's/^/FUN fact: 1 2 3\nFUN 1 2 3\n\x00\xff\nworking... /')");
  expect_same("sed 's/^/SYS   41872   41872    183 48   write(1) = 3\\n/'");
  expect_same("cat <(head -c 1000000 /dev/zero) -");
}

TEST_F(SavedLog, LeavesOutALastLineThatIsCut) {
  const size_t last_line = kLog.rfind("FUN");
  for (size_t size = last_line + 3; size < kLog.size() - 1; size++) {
    given(kLog.substr(0, size));
    const Outcome outcome = ftrace("log");
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.out, kLog.substr(0, last_line));
    EXPECT_THAT(outcome.err, HasSubstr("cut short"));
  }
}

TEST_F(SavedLog, DoesNotTakeACutNameForAShorterOne) {
  given("FUN 1 1 0 0 parse\nFUN 1 1 0 0 parse_all\nFUN 1 1 0 0 parse");
  EXPECT_THAT(rows(), ElementsAre("parse,1,,,,,", "parse_all,1,,,,,"));
}

TEST_F(SavedLog, KeepsTheDepthOfLinesWhoseCallersAreMissing) {
  const std::string log =
      "FUN       7       7                  0        48     child\n"
      "FUN       7       7                  0        48 " +
      std::string(200, ' ') + "[16000000] dive\n" +
      "FUN       7       7                  0        48   back\n";
  given(log);
  EXPECT_EQ(output("log"), log);
  EXPECT_THAT(rows(), ElementsAre("back,1,,,,,", "child,1,,,,,", "dive,1,,,,,"));
}

TEST_F(SavedLog, TruncatedGzipGivesWhatIsWhole) {
  const Outcome outcome = shell("gzip < log | head -c -6 | ftrace log -");
  EXPECT_EQ(outcome.out, kLog);
  EXPECT_THAT(outcome.err, HasSubstr("truncated"));
}

class BadInput : public ReaderTest {
 protected:
  void expect_refusal(const std::string& bytes, const std::string& cause) {
    given(bytes);
    const Outcome outcome = ftrace("report");
    EXPECT_EQ(outcome.exit_code, 1) << cause;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(lines_of(outcome.err),
                ElementsAre(AllOf(StartsWith("ftrace: run "), HasSubstr(cause))));
  }

  // A live block first, as the runtime lays them out, and then the two that it filled before.
  static Recording three_blocks() {
    return Recording()
        .events(Events(500).exit(500).call(kSleep, 600, 700).exit(800),
                {.sequence = 3, .live = true})
        .events(Events().enter(kMain, 0).mark("go", {"now"}, 1).call(kParse, 10, 20))
        .events(Events(20).call(kLookup, 100, 200).enter(kServe, 300).call(kHandle, 310, 320),
                {.sequence = 2});
  }
};

TEST_F(BadInput, NamesTheCause) {
  expect_refusal("", "is empty");
  expect_refusal("hello\n", "neither an ftrace recording nor a call log");
  expect_refusal("\177ELF\2\1\1", "an ELF file");
  expect_refusal("\377\376F", "UTF-16");
  expect_refusal("\211FTRACE\r\n", "copied as text");
  expect_refusal("\211FTR", "truncated within its header");
  expect_refusal("\037\213\010nonsense, nonsense", "compressed data is damaged");
  EXPECT_THAT(shell("ftrace tree .").err, HasSubstr(". is a directory"));
  EXPECT_THAT(shell("ftrace tree nowhere").err, HasSubstr("nowhere: No such file"));
  EXPECT_THAT(shell("ftrace tree /dev/zero").err, HasSubstr("no FUN line in its first 256 MiB"));
}

TEST_F(BadInput, ANewerFormatIsNamedAsSuch) {
  Recording recording;
  recording.header.version = 2;
  expect_refusal(recording.bytes(), "format version 2, and this ftrace reads up to version 1");
}

TEST_F(BadInput, SizesAndNestingPastTheLimitsAreRefused) {
  expect_refusal("FUN 1 1 0 0 [99999999999] dive\n", "limit of 16777216 levels");
  const Events deep = Events().stack({StackReason::kLoss, 0, UINT32_MAX, 0}, {}, 0);
  expect_refusal(Recording().events(deep).bytes(), "limit of 16777216 levels");
  expect_refusal(Recording({}, {.first_function = UINT32_MAX}).bytes(), "limit of 4194303");
  Recording recording;
  recording.header.header_bytes = 3;
  expect_refusal(recording.bytes(), "damaged header");
}

TEST_F(BadInput, ARecordingReadsFromAPipeAndGzipped) {
  given(three_blocks());
  EXPECT_EQ(shell("cat run | ftrace log -").out, output("log"));
  EXPECT_EQ(shell("gzip -k run && ftrace log run.gz").out, output("log"));
}

TEST_F(BadInput, ARecordingCutAnywhereGivesAllThatIsWhole) {
  const std::string bytes = three_blocks().bytes();
  given(bytes);
  const std::string whole = output("log");
  size_t longest = 0;
  for (size_t size = Recording().size(); size < bytes.size(); size++) {
    given(bytes.substr(0, size));
    const Outcome outcome = ftrace("log");
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr("run is truncated")));
    EXPECT_THAT(whole, StartsWith(outcome.out));
    EXPECT_GE(outcome.out.size(), longest);
    longest = outcome.out.size();
  }
  EXPECT_EQ(longest, whole.rfind("FUN"));
  EXPECT_THAT(ftrace("tree").out,
              AllOf(HasSubstr("main  [end not recorded]"), Not(HasSubstr("unfinished"))));
}

TEST_F(BadInput, ABlockCutByItsWritersDeathIsNoLoss) {
  const Events events = Events().call(kMain, 1, 2).call(kServe, 3, 4);
  Recording recording = Recording({.end = {Ending::kUnknown, 0, 0}}).events(events, {.live = true});
  const uint64_t written = recording.size();
  recording.events(events).header.written_bytes = written;
  given(recording.bytes().substr(0, recording.size() - 7));
  EXPECT_THAT(logged(), ElementsAre("main", "serve"));
}

TEST_F(BadInput, ReadingGoesOnPastABlockThatLiesAboutItsLength) {
  Recording recording;
  const size_t damage = recording.size();
  recording.raw(bytes_of(recording::BlockHeader{recording::BlockType::kModule, 0xfffffff8}));
  given(recording.raw("garbage!").events(two_requests()));
  const Outcome outcome = ftrace("log");
  EXPECT_EQ(lines_of(outcome.out).size(), 7U);
  EXPECT_THAT(outcome.err, HasSubstr("damaged at byte " + std::to_string(damage)));
}

TEST_F(BadInput, ReadingGoesOnPastATerabyteHole) {
  given(Recording());
  work.write("block", Recording().events(two_requests()).bytes().substr(Recording().size()));
  ASSERT_EQ(shell("truncate -s 1T run && cat block >> run").exit_code, 0);
  EXPECT_EQ(logged().size(), 7U);
}

TEST_F(BadInput, EventsThatMakeNoSenseAreAWarning) {
  given(
      Events().exit(1).call(999, 2, 3).call(kMain, 4, 5).control(recording::Control::kAdvance, ""));
  const Outcome outcome = ftrace("log");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(names_in(outcome.out), ElementsAre("(unnamed function)", "main"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("damaged events"), HasSubstr("lacks the names")));
}

TEST_F(BadInput, RandomDamageGivesAResultOrAnError) {
  const std::string bytes = three_blocks().bytes();
  std::mt19937 random(1);
  int results = 0;
  testing::internal::CaptureStderr();
  for (int round = 0; round < 3000; round++) {
    std::string damaged = bytes;
    for (int i = 0; i <= round % 4; i++) {
      const size_t header = random() % sizeof(recording::FileHeader);
      const size_t blocks =
          recording::kHeaderBytes + random() % (bytes.size() - recording::kHeaderBytes);
      damaged[random() % 8 == 0 ? header : blocks] = static_cast<char>(random());
    }
    try {
      const reader::Selection selection(reader::open_trace(work.write("run", damaged)), {});
      reader::Output out("/dev/null");
      write_log(selection, out);
      reader::Report report;
      report.add(selection);
      report.write({}, out);
      write_tree(selection, 10, out);
      results++;
    } catch (const reader::Error& error) {
      EXPECT_THAT(error.what(), StartsWith(work.path("run")));
    }
  }
  testing::internal::GetCapturedStderr();
  EXPECT_GT(results, 2000);
}

class CommandLine : public ReaderTest {
 protected:
  CommandLine() { given(two_requests()); }

  Outcome on_terminal(const std::string& command) const {
    return shell("TERM=xterm NO_COLOR= script -qec '" + command + "' /dev/null");
  }
};

TEST_F(CommandLine, EveryCommandsHelpHasExamples) {
  for (const std::string command :
       {"", "log", "tree", "report", "flame", "export", "diff", "info"}) {
    const Outcome outcome = shell("ftrace " + command + " --help");
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("Examples:"), HasSubstr("\n  ftrace " + command)));
  }
}

TEST_F(CommandLine, AMistakeGetsOneLineAndStatus2) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"tre run", "\"tre\" is not a command"},
      {"tree", "FILE is required"},
      {"tree run --line=3", "--line=3"},
      {"tree run --lines=0", "\"0\" is not a number above 0"},
      {"log run --min=5", "\"5\" is not a duration"},
      {"log run --depth=-1", "\"-1\" is not a number"},
      {"report run --format=xml", "table|csv|json"},
      {"export run", "--format is required"},
      {"diff - -", "only one"}};
  for (const auto& [arguments, cause] : mistakes) {
    const Outcome outcome = shell("ftrace " + arguments);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_THAT(lines_of(outcome.err),
                ElementsAre(AllOf(StartsWith("ftrace: "), HasSubstr(cause))));
  }
}

TEST_F(CommandLine, ColourIsOnlyForATerminal) {
  EXPECT_THAT(on_terminal("ftrace tree run").out, HasSubstr("\x1b[1mthread"));
  EXPECT_THAT(on_terminal("NO_COLOR=1 ftrace tree run").out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(on_terminal("ftrace tree run | cat").out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(output("tree", {"--color=always"}), HasSubstr("\x1b[1mthread"));
}

TEST_F(CommandLine, ATerminalGetsNoProtobuf) {
  EXPECT_THAT(on_terminal("ftrace export run --format=perfetto").out, HasSubstr("give -o FILE"));
}

TEST_F(CommandLine, IsQuietOnAClosedPipe) {
  Events events;
  for (uint64_t i = 0; i < 100'000; i++) events.call(kParse, i, i);
  given(events);
  for (const std::string setting : {"", "trap '' PIPE; "}) {
    const Outcome outcome = shell(setting + "ftrace log run | head -1");
    EXPECT_EQ(lines_of(outcome.out).size(), 1U);
    EXPECT_EQ(outcome.err, "");
  }
}

TEST_F(CommandLine, AFailedWriteIsAnError) {
  const Outcome outcome = ftrace("flame", {"-o", "/dev/full"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.err, "ftrace: cannot write /dev/full: No space left on device\n");
}

TEST_F(CommandLine, NeverDestroysItsInputOrAnOlderResultForNothing) {
  const std::string before = work.read("run");
  EXPECT_THAT(ftrace("flame", {"-o", "./run"}).err, HasSubstr("is the input"));
  EXPECT_EQ(shell("echo > bad; ftrace flame bad -o run").exit_code, 1);
  EXPECT_EQ(work.read("run"), before);
}

}  // namespace
}  // namespace ftrace::test
