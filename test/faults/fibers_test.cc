// Fibers keep their callers, however many there are, wherever their stacks lie and whichever thread
// resumes them. A call that yields is one call.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <map>
#include <sstream>

#include "test/runtime/traced.h"
#include "test/support/call_log.h"
#include "test/support/report.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Chains = std::map<std::string, uint64_t>;

constexpr double kCulpritNs = 30e6;

// With the scheduler skipped and a switch by hand, no event lies between two fibers.
const std::string kSkips[] = {"", " --ftrace-skip=resume"};

class Fibers : public testing::Test {
 protected:
  std::string program() const { return built("test/faults/programs/" + source_, flags_); }

  Outcome run(const std::string& arguments) {
    Outcome outcome = workspace_.shell(program() + " " + arguments);
    EXPECT_EQ(outcome.exit_code, 0) << arguments << "\n" << outcome.err;
    return outcome;
  }

  std::string read(const std::string& command) {
    const Outcome outcome = workspace_.shell(built_path("bin/ftrace") + " " + command);
    EXPECT_EQ(outcome.exit_code, 0) << command << "\n" << outcome.err;
    return outcome.out;
  }

  // How often `parse` and `format` were called under each chain, less the callers in the thread.
  Chains chains_of(const std::string& arguments) {
    run(arguments + " --ftrace-record=trace --ftrace-clock=none");
    std::istringstream lines(read("export trace --format=folded --skip=main,lend,resume"));
    Chains chains;
    std::string chain;
    for (uint64_t calls = 0; lines >> chain >> calls;) {
      if (chain.ends_with("parse") || chain.ends_with("format")) chains[chain] = calls;
    }
    return chains;
  }

  static Chains each(uint64_t calls) {
    return {{"reader;do_read;parse", calls}, {"writer;do_write;format", calls}};
  }

  // The trees of the slow requests, from `ftrace tree`.
  static void expect_slow_requests(const std::string& trees) {
    EXPECT_THAT(trees, HasSubstr("went to early_culprit: request > early_culprit"));
    EXPECT_THAT(trees, HasSubstr("went to late_culprit: request > late_culprit"));
    EXPECT_THAT(trees, HasSubstr("went to yield: request > wait_io > yield"));
    EXPECT_THAT(trees, ContainsRegex("[3-9] of its 20 calls"));
    for (const char* doubt : {"earlier", "resumed", "lost", "unfinished"}) {
      EXPECT_THAT(trees, Not(HasSubstr(doubt)));
    }
  }

  // How often the last recording says that its callers are a guess.
  size_t doubts() {
    return CallLog(read("log trace")).count("ftrace: these callers are uncertain");
  }

  std::string source_ = "fibers.c";
  Arguments flags_ = {"-Wl,-z,now"};
  Workspace workspace_;
};

TEST_F(Fibers, ThousandsKeepTheirCallers) {
  for (const std::string make : {"libc malloc 65536", "hand malloc 4096", "hand mmap 8192",
                                 "hand mmap 262144", "libc copied 8192", "hand copied 8192"}) {
    for (const std::string& skip : kSkips) {
      EXPECT_EQ(chains_of("crowd " + make + " 3000" + skip), each(4500)) << make << skip;
    }
  }
}

TEST_F(Fibers, MayRunOnArraysOfTheirThreadsOwnStack) {
  std::string afterwards;
  for (int level = 0; level < 40; level++) afterwards += "fill;";
  for (const std::string skip : {"", " --ftrace-skip=resume", " --ftrace-skip=lend,resume"}) {
    for (const std::string bytes : {"8192", "65536"}) {
      Chains expected = each(9);
      EXPECT_EQ(chains_of("crowd libc thread-local " + bytes + " 6" + skip), expected) << skip;
      expected[afterwards + "parse"] = 1;
      EXPECT_EQ(chains_of("crowd libc local " + bytes + " 6" + skip), expected) << skip;
    }
  }
  run("serve libc local 16384 20 --ftrace-record=trace --ftrace-skip=resume "
      "--ftrace-slow=request:25ms");
  expect_slow_requests(read("tree trace"));
}

TEST_F(Fibers, OnAnArrayThatNothingHasAnnouncedTheirCallersAreMarked) {
  // Each resumes three times. The calls of the highest stay open, as nothing runs above them.
  run("crowd hand local 65536 4 --ftrace-record=trace");
  EXPECT_EQ(doubts(), 9);
  run("crowd hand local 65536 4 --ftrace-out=log");
  EXPECT_EQ(CallLog(workspace_.read("log")).count("ftrace: these callers are uncertain"), 9);
}

TEST_F(Fibers, TheLogGivesThemTheirDepths) {
  for (const std::string make : {"libc malloc 65536", "hand mmap 8192"}) {
    run("crowd " + make + " 100 --ftrace-out=log --ftrace-skip=resume");
    const CallLog log(workspace_.read("log"));
    EXPECT_EQ(log.count("parse"), 150);
    for (const CallLine& line : log.lines()) {
      if (line.text != "parse" && line.text != "format") continue;
      ASSERT_EQ(line.depth, 3) << make;
    }
  }
}

TEST_F(Fibers, KeepTheirCallersWhenOnlySomeFunctionsAreTraced) {
  for (const std::string make : {"hand guarded 65536", "hand malloc 65536", "hand mmap 2097152",
                                 "hand malloc 4096", "libc malloc 6000"}) {
    EXPECT_EQ(chains_of("crowd " + make + " 100 --ftrace-only=do_*,parse,format"),
              (Chains{{"do_read;parse", 150}, {"do_write;format", 150}}))
        << make;
  }
}

TEST_F(Fibers, KeepTheirCallersInAnotherThread) {
  for (const std::string make : {"libc", "hand"}) {
    for (const std::string& skip : kSkips) {
      EXPECT_EQ(chains_of("migrate " + make + " mmap 65536 2" + skip), each(3)) << make << skip;
    }
  }
}

TEST_F(Fibers, KeepAllTheirCallersHoweverDeep) {
  std::string chain = "diver;";
  for (int level = 0; level < 200; level++) chain += "descend;";
  EXPECT_EQ(chains_of("deep libc malloc 65536 4"), (Chains{{chain + "do_read;parse", 4}}));
}

TEST_F(Fibers, AStackThatIsUsedAgainHasNoCallersOfTheLastFiber) {
  for (const std::string make : {"libc malloc", "hand mmap"}) {
    for (const std::string& skip : kSkips) {
      EXPECT_EQ(chains_of("churn " + make + " 65536 1000" + skip), each(1000)) << make << skip;
    }
  }
}

TEST_F(Fibers, ANewOneIsNotPutUnderWhatADeadOneHasLeftAboveItsStack) {
  for (const std::string make : {"libc", "hand"}) {
    EXPECT_EQ(chains_of("shift " + make + " mmap 262144 60"), each(60)) << make;
  }
}

TEST_F(Fibers, ACallThroughALargeFrameIsNotPutUnderWhatADeadOneHasLeftInIt) {
  for (const Arguments& flags : {flags_, {"-Wl,-z,now", "-DFIXED_ROOM"}}) {
    flags_ = flags;
    for (const std::string switches : {"0", "1"}) {
      for (const std::string& skip : kSkips) {
        SCOPED_TRACE(flags.back() + " " + switches + skip);
        EXPECT_EQ(chains_of("bury hand mmap 262144 " + switches + skip),
                  (Chains{{"live;wait_in_room;parse", 1}}));
        EXPECT_EQ(doubts(), 0);
      }
    }
  }
}

TEST_F(Fibers, OneThatWasUnderWayIsNotTakenForItsNeighbourInTheSameFunction) {
  for (const std::string& skip : kSkips) {
    EXPECT_EQ(chains_of("side-by-side hand mmap 262144 1 --ftrace-paused" + skip),
              (Chains{{"parse", 2}}))
        << skip;
  }
}

TEST_F(Fibers, CallersThatNoUnwindTableProvesAreMarkedOnce) {
  for (const bool has_tables : {true, false}) {
    if (!has_tables) flags_.emplace_back("-fno-asynchronous-unwind-tables");
    EXPECT_EQ(chains_of("hide hand mmap 262144 3"), (Chains{{"hider;parse", 3}}));
    EXPECT_EQ(doubts(), has_tables ? 0 : 1);
    chains_of("buffer hand mmap 32768 2");
    EXPECT_EQ(doubts(), has_tables ? 0 : 2);
  }
}

TEST_F(Fibers, KeepTheirCallersUnderALargeFrameThatIsNotTraced) {
  for (const std::string make : {"libc malloc", "hand mmap"}) {
    for (const std::string filter : {"", " --ftrace-skip=wait_io"}) {
      EXPECT_EQ(chains_of("buffer " + make + " 32768 100" + filter),
                (Chains{{"buffered_reader;parse", 50}, {"buffered_writer;parse", 50}}))
          << make << filter;
    }
  }
}

TEST_F(Fibers, AreFoundThroughAnyNumberOfFramesThatAreNotTraced) {
  for (const Arguments& flags : {flags_, {"-static"}}) {
    flags_ = flags;
    for (const std::string& skip : kSkips) {
      EXPECT_EQ(chains_of("sink hand mmap 2097152 4" + skip), (Chains{{"sinker;parse", 4}}))
          << flags[0] << skip;
      EXPECT_EQ(doubts(), 0) << flags[0] << skip;
    }
  }
}

TEST_F(Fibers, UnderAFilterTheirCallersAreProvedOrMarked) {
  const std::pair<std::string, Chains> cases[] = {
      {"hide hand mmap 262144 3 --ftrace-skip=resume", {{"hider;parse", 3}}},
      {"buffer hand mmap 32768 2 --ftrace-skip=wait_io,yield",
       {{"buffered_reader;parse", 1}, {"buffered_writer;parse", 1}}},
      {"buffer hand mmap 32768 2 --ftrace-only=buffered_*,parse",
       {{"buffered_reader;parse", 1}, {"buffered_writer;parse", 1}}}};
  for (const auto& [arguments, chains] : cases) {
    EXPECT_EQ(chains_of(arguments), chains) << arguments;
    EXPECT_EQ(doubts(), 0) << arguments;
  }
  flags_.emplace_back("-fno-asynchronous-unwind-tables");
  for (const auto& [arguments, chains] : cases) {
    run(arguments + " --ftrace-out=log --ftrace-record=trace");
    EXPECT_GE(doubts(), chains.size()) << arguments;
    EXPECT_EQ(CallLog(workspace_.read("log")).count("ftrace: these callers are uncertain"),
              doubts());
  }
}

TEST_F(Fibers, KeepTheirCallersWhenTheyYieldInAHandlerOnASignalStack) {
  source_ = "preempted.c";
  for (const std::string scene : {"alone", "changed", "restored", "disarmed", "migrating"}) {
    const uint64_t calls = scene == "alone" ? 2 : 8;
    for (const std::string make : {" libc", " hand"}) {
      for (const std::string skip : {"", " --ftrace-skip=resume", " --ftrace-skip=resume,yield"}) {
        SCOPED_TRACE(scene + make + skip);
        EXPECT_EQ(chains_of(scene + make + skip),
                  (Chains{{"reader;do_read;on_signal;wait_io;parse", calls},
                          {"reader;do_read;format", calls}}));
        EXPECT_EQ(doubts(), 0);
        run(scene + make + skip + " --ftrace-record=trace");
        EXPECT_EQ(Report(read("report trace")).calls("on_signal"), calls);
        EXPECT_THAT(read("calls trace --only=on_signal"),
                    Not(ContainsRegex("unwound|suspended|unfinished|earlier")));
      }
    }
  }
}

TEST_F(Fibers, KeepTheirCallersWhenAHandlerThatIsNotTracedYields) {
  source_ = "preempted.c";
  for (const std::string scene : {"alone", "changed", "restored", "disarmed", "migrating"}) {
    const uint64_t calls = scene == "alone" ? 2 : 8;
    for (const std::string make : {" libc", " hand"}) {
      SCOPED_TRACE(scene + make);
      EXPECT_EQ(chains_of(scene + make + " --ftrace-only=reader,do_read,parse,format"),
                (Chains{{"reader;do_read;parse", calls}, {"reader;do_read;format", calls}}));
      EXPECT_EQ(
          chains_of(scene + make + " --ftrace-skip=on_signal"),
          (Chains{{"reader;do_read;wait_io;parse", calls}, {"reader;do_read;format", calls}}));
    }
  }
}

TEST_F(Fibers, AHandlerOnASignalStackMayRunOneOrJumpBackIntoIt) {
  source_ = "preempted.c";
  for (const std::string make : {" libc", " hand"}) {
    EXPECT_EQ(chains_of("hosting" + make),
              (Chains{{"host;on_signal;format", 4}, {"host;on_signal;visitor;wait_io;parse", 2}}))
        << make;
    EXPECT_EQ(chains_of("escaping" + make), (Chains{{"escaper;parse", 1}})) << make;
  }
}

TEST_F(Fibers, OneWithASingleOpenCallIsResumedByASignal) {
  source_ = "preempted.c";
  for (const std::string& skip : kSkips) {
    EXPECT_EQ(chains_of("lone hand" + skip),
              (Chains{{"lone;on_signal;parse", 1}, {"lone_and_busy;on_signal;parse", 1}}))
        << skip;
  }
}

TEST_F(Fibers, ThatWereUnderWayWhenTracingBeganDoNotTakeTheirNeighboursCallers) {
  for (const std::string make : {"libc malloc", "libc mmap", "hand mmap"}) {
    EXPECT_EQ(
        chains_of("late " + make + " 16384 100 --ftrace-paused"),
        (Chains{{"parse", 50}, {"format", 50}, {"do_read;parse", 100}, {"do_write;format", 100}}))
        << make;
  }
}

TEST_F(Fibers, ThoseThatNeverEndTakeNoMoreAndMoreMemory) {
  const auto kilobytes = [&](int count) {
    return std::stol(run(fmt::format("churn hand malloc 65536 {} --ftrace-stats", count)).out);
  };
  EXPECT_LT(kilobytes(50'000), kilobytes(1000) + 2000);
}

TEST_F(Fibers, AFreedStackIsNeverRead) {
  for (const std::string make : {"libc", "hand"}) {
    for (const std::string output : {"out=log", "record=trace", "stats", "last=8", "depth=1"}) {
      run("neighbour " + make + " mmap 16384 1 --ftrace-" + output);
    }
    EXPECT_EQ(CallLog(workspace_.read("log")).first("next_job").depth, 3);
  }
}

TEST_F(Fibers, ACallThatYieldsHasOneDuration) {
  for (const std::string scene : {"serve libc", "serve-migrating libc", "serve-migrating hand"}) {
    SCOPED_TRACE(scene);
    const Outcome outcome =
        run(scene + " mmap 65536 4 --ftrace-record=trace --ftrace-stats --ftrace-skip=resume");
    for (const Report& report : {Report(outcome.err), Report(read("report trace"))}) {
      EXPECT_EQ(report.calls("request"), 4);
      // The median of four is the second, and only one request is fast. Of their eight parts, six
      // are.
      EXPECT_GE(report["request"].p50, 0.9 * kCulpritNs);
      EXPECT_GE(report["request"].max, 2 * kCulpritNs);
    }
    const std::string listed = read("calls trace --only=request --min=25ms --format=csv");
    EXPECT_GE(std::ranges::count(listed, '\n'), 1 + 3) << listed;
    EXPECT_THAT(listed, Not(ContainsRegex("suspended|unfinished")));
  }
}

TEST_F(Fibers, ThoseThatShareAStackAndTheirCallersAreMarked) {
  EXPECT_EQ(chains_of("crowd hand copied 8192 6"), each(9));
  EXPECT_GT(doubts(), 0);
  // Each is the only one with its callers.
  EXPECT_EQ(chains_of("crowd hand copied 8192 2"), each(3));
  EXPECT_EQ(doubts(), 0);
}

TEST_F(Fibers, TheReportDoesNotCallAYieldAnEnd) {
  // Neither of these has a tail jump. So no return site is on, to show when the switch was made.
  run("crowd hand copied 4000000 10 --ftrace-record=trace --ftrace-only=resume,wait_io");
  EXPECT_THAT(workspace_.shell(built_path("bin/ftrace") + " report trace").err,
              HasSubstr(" times, a call yielded or ended with no return seen"));
}

TEST_F(Fibers, ASlowCallIsKeptWhole) {
  for (const std::string scene : {"serve libc", "serve-migrating libc", "serve-migrating hand"}) {
    SCOPED_TRACE(scene);
    const std::string command = scene + " mmap 65536 20 --ftrace-record=trace --ftrace-skip=resume";
    run(command + " --ftrace-slow=request:25ms");
    expect_slow_requests(read("tree trace"));
    const Report kept(read("report trace"));
    EXPECT_EQ(kept.calls("wait_io"), kept.calls("request"));
    run(command);
    expect_slow_requests(read("tree trace --slow=request:25ms"));
    run(command + " --ftrace-slow=request:25ms --ftrace-meanwhile");
    expect_slow_requests(read("tree trace"));
  }
}

TEST_F(Fibers, ASlowCallThatIsStillWaitingAtTheEndIsKept) {
  run("serve-stuck libc mmap 65536 5 --ftrace-record=trace --ftrace-slow=request:25ms");
  EXPECT_THAT(read("calls trace --only=request"), HasSubstr("request  [unfinished]"));
}

TEST_F(Fibers, ACallThatIsWaitingIsInASnapshotAndOutlivesSigkill) {
  const Outcome outcome = workspace_.run({program(), "serve-killed", "libc", "mmap", "65536", "5",
                                          "--ftrace-record=trace", "--ftrace-slow=request:25ms"});
  EXPECT_EQ(outcome.signal, SIGKILL);
  for (const std::string file : {"trace", "snapshot"}) {
    const std::string listed = read("calls " + file + " --only=request,wait_io");
    EXPECT_THAT(listed, HasSubstr("request  [unfinished]")) << file;
    EXPECT_THAT(listed, HasSubstr("wait_io  [unfinished]")) << file;
  }
}

TEST_F(Fibers, AForkedChildLeavesItsParentsWaitingCallsAlone) {
  run("serve-forking libc mmap 65536 1 --ftrace-record=trace --ftrace-slow=request:25ms");
  const std::string trees = read("tree trace");
  EXPECT_THAT(trees, HasSubstr("went to yield: request > wait_io > yield"));
  EXPECT_EQ(Report(read("report trace")).calls("parse"), 1) << trees;
}

TEST_F(Fibers, ACallThatHasProvedSlowMayYieldAnyNumberOfTimes) {
  EXPECT_EQ(
      run("poll libc mmap 65536 2 --ftrace-record=trace --ftrace-slow=poller:25ms --ftrace-ring=4K")
          .err,
      "");
  EXPECT_EQ(Report(read("report trace")).calls("parse"), 4000);
}

TEST_F(Fibers, TheScopeOfUnderOutlastsAYield) {
  for (const std::string scene : {"crowd libc", "migrate hand"}) {
    EXPECT_EQ(chains_of(scene + " mmap 65536 4 --ftrace-under=do_write"),
              (Chains{{"do_write;format", 6}}));
  }
}

}  // namespace
}  // namespace ftrace::test
