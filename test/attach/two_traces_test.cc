// Several traces of one process at once. Each must hold what it would hold alone.

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "test/attach/attach_test.h"
#include "test/support/call_log.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using Tool = std::unique_ptr<Process>;

constexpr size_t kMostTraces = 4;
// The last place is kept for the program's own trace.
constexpr size_t kMostAttached = kMostTraces - 1;
// As in obedient.c.
constexpr size_t kManyCalls = 100'000;

// The calls of these requests, as a trace with no filter has them.
std::string requests(std::initializer_list<int> numbers) {
  std::string tree;
  for (const int number : numbers) {
    tree += tree.empty() ? "" : " ";
    tree += "serve({request " + std::to_string(number) + "} parse lookup(hash))";
  }
  return tree;
}

// Without the calls of the mini libc.
std::string tree_of(const std::string& log) {
  return CallLog(log).only({"serve", "parse", "lookup", "hash"}).tree();
}

class SeveralTraces : public Attach {
 protected:
  void start_server(Arguments flags, const Arguments& build_flags = {"-DHAS_PLUGIN"}) {
    flags.insert(flags.begin(), build("obedient.c", build_flags));
    start(flags);
  }

  // Returns whether the server has done it.
  bool tell(const std::string& command) {
    std::filesystem::rename(workspace_.write("next", command), workspace_.path("command"));
    return program_->await_output("done " + std::to_string(++commands_) + "\n");
  }

  void serve() { ASSERT_TRUE(tell("serve")); }

  // Returns what the tool printed.
  static std::string detach(const Tool& tool) {
    kill(tool->pid(), SIGINT);
    const Outcome outcome = tool->wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
    return outcome.out;
  }

  // Returns the server's stderr.
  std::string end_server() {
    workspace_.write("go", "");
    const Outcome outcome = program_->wait();
    EXPECT_EQ(outcome.exit_code, 0) << "signal " << outcome.signal;
    return outcome.err;
  }

  std::string read_recording(const std::string& name) const {
    const Outcome outcome = workspace_.run({built_path("bin/ftrace"), "log", name});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  void expect_refusal_at_the_limit() const {
    const Outcome outcome = attach({"--for=1ms"});
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, testing::StartsWith("ftrace: "));
    // The process id may have that digit too.
    EXPECT_THAT(outcome.err, ContainsRegex("[^0-9]" + std::to_string(kMostTraces) + "[^0-9]"));
  }

  int commands_ = 0;
};

class BesideAFlightRecorder : public SeveralTraces,
                              public testing::WithParamInterface<std::string> {};

TEST_P(BesideAFlightRecorder, AnAttachSeesItsTimeAndTheRingSeesAll) {
  start_server({"--ftrace-record=ring", "--ftrace-ring=64M"}, {GetParam()});
  serve();
  const Tool tool = attach_until_told();
  serve();
  ASSERT_TRUE(tell("snapshot"));
  serve();
  EXPECT_EQ(tree_of(detach(tool)), requests({2, 3}));
  serve();
  EXPECT_EQ(end_server(), "");
  EXPECT_EQ(tree_of(read_recording("snapshot")), requests({1, 2}));
  EXPECT_EQ(tree_of(read_recording("ring")), requests({1, 2, 3, 4}));
}

INSTANTIATE_TEST_SUITE_P(, BesideAFlightRecorder,
                         testing::Values("-pie", "-static", "--libc=mini"));

TEST_F(SeveralTraces, EachHasItsOwnFiltersAndOutputs) {
  start_server({"--ftrace-out=own", "--ftrace-under=lookup", "--ftrace-stats"});
  serve();
  const Tool shallow = attach_until_told({"--ftrace-under=serve", "--ftrace-depth=2"});
  const Tool skipping = attach_until_told({"--ftrace-record=skipped", "--ftrace-skip=lookup"});
  const Tool counting = attach_until_told({"--ftrace-stats", "--ftrace-only=parse"});
  serve();
  serve();
  EXPECT_EQ(tree_of(detach(shallow)),
            "serve({request 2} parse lookup) serve({request 3} parse lookup)");
  EXPECT_EQ(tree_of(detach(skipping)), "");
  EXPECT_EQ(tree_of(read_recording("skipped")),
            "serve({request 2} parse hash) serve({request 3} parse hash)");
  const Report counted(detach(counting));
  EXPECT_EQ(counted.functions(), Arguments{"parse"});
  EXPECT_EQ(counted.calls("parse"), 2);

  const Report own(end_server());
  EXPECT_THAT(own.functions(), testing::UnorderedElementsAre("lookup", "hash"));
  EXPECT_EQ(own.calls("hash"), 3);
  EXPECT_EQ(tree_of(workspace_.read("own")), "lookup(hash)*3");
}

TEST_F(SeveralTraces, ACallGoesOnThroughTailCallsThatOnlyTheOtherTraces) {
  start_server({"--ftrace-record=own", "--ftrace-skip=*_leg"}, {"-O2"});
  const Tool tool = attach_until_told();
  ASSERT_TRUE(tell("relay"));
  EXPECT_EQ(CallLog(detach(tool)).tree(), "relay(second_leg(last_leg(hash))) parse");
  EXPECT_EQ(end_server(), "");
  EXPECT_EQ(CallLog(read_recording("own")).tree(), "relay(hash) parse");
  const Outcome calls = workspace_.run({built_path("bin/ftrace"), "calls", "own"});
  EXPECT_THAT(calls.out, Not(HasSubstr("end not seen")));
}

TEST_F(SeveralTraces, ASnapshotDoesNotReplaceAnotherTracesFile) {
  start_server({"--ftrace-record=ring", "--ftrace-ring=1M"});
  const Tool tool = attach_until_told({"--ftrace-record=other"});
  serve();
  ASSERT_TRUE(tell("refused snapshot"));
  serve();
  detach(tool);
  EXPECT_THAT(end_server(), HasSubstr("another trace of this process is writing it"));
  EXPECT_EQ(tree_of(read_recording("other")), requests({1, 2}));
}

TEST_F(SeveralTraces, TheProgramStartsAPausedAttachAlongWithItsOwnTrace) {
  start_server({"--ftrace-out=own", "--ftrace-paused"});
  const Tool tool = attach_until_told({"--ftrace-paused"});
  serve();
  ASSERT_TRUE(tell("start"));
  serve();
  ASSERT_TRUE(tell("stop"));
  serve();
  EXPECT_EQ(tree_of(detach(tool)), requests({2}));
  EXPECT_EQ(tree_of(workspace_.read("own")), requests({2}));
}

TEST_F(SeveralTraces, EachHasItsOwnClock) {
  start_server({"--ftrace-out=own", "--ftrace-clock=none"});
  const Tool tool = attach_until_told({"--ftrace-clock=monotonic"});
  serve();
  EXPECT_GT(CallLog(detach(tool)).first("hash").nanoseconds, 0);
  EXPECT_EQ(end_server(), "");
  EXPECT_EQ(CallLog(workspace_.read("own")).first("hash").nanoseconds, 0);
}

TEST_F(SeveralTraces, TheProgramsOwnStopsAndStartsWithoutTouchingAnAttach) {
  start_server({});
  ASSERT_TRUE(tell("--ftrace-record=ring --ftrace-ring=1M") && tell("start"));
  const Tool tool = attach_until_told();
  serve();
  ASSERT_TRUE(tell("stop"));
  serve();
  // This closes the ring.
  ASSERT_TRUE(tell("--ftrace-out=own") && tell("start"));
  serve();
  ASSERT_TRUE(tell("stop"));
  serve();
  EXPECT_EQ(tree_of(detach(tool)), requests({1, 2, 3, 4}));
  expect_clean_end();
  EXPECT_EQ(tree_of(read_recording("ring")), requests({1}));
  EXPECT_EQ(tree_of(workspace_.read("own")), requests({3}));
}

TEST_F(SeveralTraces, AFunctionStaysPatchedUntilItsLastTraceEnds) {
  start_server({});
  const Tool first = attach_until_told({"--ftrace-only=parse,hash"});
  const Tool second = attach_until_told({"--ftrace-only=lookup,hash"});
  serve();
  EXPECT_EQ(CallLog(detach(first)).count("hash"), 1);
  serve();
  const CallLog log(detach(second));
  EXPECT_EQ(log.count("parse"), 0);
  EXPECT_EQ(log.edges().at({"lookup", "hash"}), 2);
  expect_clean_end();
}

TEST_F(SeveralTraces, AToolThatIsKilledEndsOnlyItsOwn) {
  start_server({"--ftrace-out=own"});
  const Tool killed = attach_until_told({"--ftrace-record=killed"});
  const Tool kept = attach_until_told();
  serve();
  kill(killed->pid(), SIGKILL);
  ASSERT_TRUE(eventually([&] {
    const Outcome info = workspace_.run({built_path("bin/ftrace"), "info", "killed"});
    return info.out.find("went on after tracing ended") != std::string::npos;
  }));
  serve();
  EXPECT_EQ(tree_of(detach(kept)), requests({1, 2}));
  EXPECT_EQ(end_server(), "");
  EXPECT_EQ(tree_of(read_recording("killed")), requests({1}));
  EXPECT_EQ(tree_of(workspace_.read("own")), requests({1, 2}));
}

TEST_F(SeveralTraces, OneTooManyIsRefusedUntilAnotherEnds) {
  start_server({});
  std::vector<Tool> tools;
  for (size_t i = 0; i < kMostAttached; i++) tools.push_back(attach_until_told());
  serve();
  expect_refusal_at_the_limit();
  serve();
  EXPECT_EQ(tree_of(detach(tools[1])), requests({1, 2}));
  tools[1] = attach_until_told();
  serve();
  for (size_t i = 0; i < kMostAttached; i++) {
    EXPECT_EQ(tree_of(detach(tools[i])), i == 1 ? requests({3}) : requests({1, 2, 3})) << i;
  }
  expect_clean_end();
}

TEST_F(SeveralTraces, TheProgramsOwnCountsTowardsTheLimit) {
  start_server({"--ftrace-out=own"});
  std::vector<Tool> tools;
  for (size_t i = 1; i < kMostTraces; i++) tools.push_back(attach_until_told());
  expect_refusal_at_the_limit();
  serve();
  for (const Tool& tool : tools) EXPECT_EQ(tree_of(detach(tool)), requests({1}));
  EXPECT_EQ(end_server(), "");
  EXPECT_EQ(tree_of(workspace_.read("own")), requests({1}));
}

// The server logs to a FIFO that nobody reads, and one of its threads waits to write there. No
// time is measured: the others must get on while that thread cannot.
class AStalledLog : public SeveralTraces {
 protected:
  void SetUp() override {
    const std::string fifo = workspace_.path("fifo");
    ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
    fifo_ = open(fifo.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
    workspace_.build(workspace_.write("plugin.c", "int plugin(void) { return 1; }"),
                     {"-shared", "-fPIC"}, "plugin.so");
    start_server({"--ftrace-out=fifo", "--ftrace-under=flood,greet"});
  }

  void TearDown() override { close(fifo_); }

  bool flooder_sleeps() const {
    for (const auto& thread : std::filesystem::directory_iterator(proc_path("task"))) {
      if (contents_of(thread.path() / "stat").find("(flooder) S") != std::string::npos) return true;
    }
    return false;
  }

  void stall() {
    ASSERT_TRUE(tell("flood"));
    ASSERT_TRUE(eventually([&] {
      pollfd room = {fifo_, POLLOUT, 0};
      return poll(&room, 1, 0) == 0 && flooder_sleeps();
    }));
  }

  // The flood must end after all else, and lose no line.
  void read_on_and_end() {
    std::string text;
    const auto read_until = [&](const std::function<bool()>& is_over) {
      return eventually([&] {
        const bool was_over = is_over();
        char chunk[1 << 16];
        for (ssize_t size = 0; (size = read(fifo_, chunk, sizeof chunk)) > 0;)
          text.append(chunk, size);
        return was_over;
      });
    };
    EXPECT_THAT(proc("fd/1"), Not(HasSubstr("flood is over")));
    ASSERT_TRUE(read_until([&] { return proc("fd/1").find("flood is over") != text.npos; }));
    workspace_.write("go", "");
    ASSERT_TRUE(read_until([&] { return proc("stat").find(") Z") != text.npos; }));
    EXPECT_EQ(end_server(), "");
    log_ = CallLog(text);
    EXPECT_EQ(log_.count("drop"), kManyCalls);
  }

  int fifo_ = -1;
  CallLog log_{""};
};

TEST_F(AStalledLog, HoldsUpNoOtherThreadsFirstCall) {
  stall();
  ASSERT_TRUE(tell("linger"));
  read_on_and_end();
  EXPECT_EQ(log_.count("greet"), 1);
}

TEST_F(AStalledLog, HoldsUpNoExitOfAThreadWithNothingToLog) {
  stall();
  ASSERT_TRUE(tell("visit"));
  read_on_and_end();
}

TEST_F(AStalledLog, HoldsUpNoFork) {
  stall();
  ASSERT_TRUE(tell("fork"));
  read_on_and_end();
}

TEST_F(AStalledLog, HoldsUpNoDlopen) {
  stall();
  ASSERT_TRUE(tell("dlopen"));
  read_on_and_end();
}

TEST_F(AStalledLog, HoldsUpNoRecordingOfAnotherTrace) {
  const Tool tool = attach_until_told({"--ftrace-record=other", "--ftrace-only=hash,parse"});
  stall();
  ASSERT_TRUE(tell("hash"));
  ASSERT_TRUE(tell("visit"));
  EXPECT_EQ(tree_of(read_recording("other")), "hash*" + std::to_string(kManyCalls) + " | parse");
  read_on_and_end();
}

}  // namespace
}  // namespace ftrace::test
