// The program must not notice an attach, whatever it is doing and however the attach ends.

#include <sys/stat.h>
#include <sys/syscall.h>

#include "test/attach/attach_test.h"

namespace ftrace::test {
namespace {

TEST_F(Attach, KillingTheToolStillDetaches) {
  start({build("ticker.c")});
  const auto tool = attach_until_told({"--ftrace-out=log"});
  kill(tool->pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return !is_patched(); }));
  EXPECT_TRUE(is_free_to_attach());
  expect_clean_end();
}

TEST_F(Attach, ASessionWhoseToolWasWipedOutGivesWayToTheNext) {
  start({build("ticker.c")});
  const auto tool = attach_until_told({"--ftrace-record=first"});
  const pid_t helper = helper_of(*tool);
  if (helper == 0) GTEST_SKIP() << "the kernel lists no children";
  std::filesystem::path fifo;
  for (const auto& each : std::filesystem::directory_iterator(proc_path("fd"))) {
    const std::string file = std::filesystem::read_symlink(each);
    if (file.find("/ftrace-attach-") != file.npos) fifo = file;
  }
  ASSERT_FALSE(fifo.empty());
  kill(helper, SIGKILL);
  tool->wait();
  std::filesystem::last_write_time(fifo.parent_path(),
                                   std::filesystem::file_time_type::clock::now() - 1h);
  EXPECT_TRUE(is_patched());
  EXPECT_THAT(trace_a_tick(), HasSubstr(" inner\n"));
  EXPECT_FALSE(std::filesystem::exists(fifo.parent_path()));
  expect_clean_end();
}

TEST_F(Attach, AClosedOutputDetaches) {
  start({build("ticker.c")});
  EXPECT_THAT(run(script("\"$@\" 2>&1 | head -n 3", {"--ftrace-sync"}), launch_).out,
              HasSubstr("FUN"));
  expect_clean_end();
}

TEST_F(Attach, CtrlCDetachesThoughTheReaderHasStalled) {
  start({build("workers.c", {"-pthread", "--libc=system"})});
  const std::string fifo = workspace_.path("fifo");
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  std::fstream never_read(fifo, std::ios::in | std::ios::out);
  const auto tool = attach_until_told({"--ftrace-out=fifo"});
  // Wait until the full FIFO blocks the threads, so that they no longer remove this file.
  ASSERT_TRUE(eventually([&] {
    const std::string request = workspace_.write("tell", "");
    std::this_thread::sleep_for(200ms);
    return std::filesystem::exists(request);
  }));
  kill(tool->pid(), SIGINT);
  EXPECT_TRUE(eventually([&] { return !is_patched(); }));
  EXPECT_TRUE(is_free_to_attach());
  expect_clean_end();
  // The tool still has lines for the reader, and waits to write them until it gets another SIGINT.
  EXPECT_TRUE(eventually([&] {
    kill(tool->pid(), SIGINT);
    return contents_of("/proc/" + std::to_string(tool->pid()) + "/stat").find(") Z") !=
           std::string::npos;
  }));
  EXPECT_EQ(tool->wait().exit_code, 1);
}

TEST_F(Attach, LeavesNoDescriptorOrHandlerBehindAndMemoryStopsGrowing) {
  start({build("ticker.c")});
  const auto status = [&](const std::string& key) {
    const std::string all = proc("status");
    const size_t at = all.find(key);
    return all.substr(at, all.find('\n', at) - at);
  };
  const auto state = [&] {
    const auto descriptors =
        std::distance(std::filesystem::directory_iterator(proc_path("fd")), {});
    return std::tuple(descriptors, status("SigCgt"), status("SigBlk"), status("SigIgn"),
                      status("Threads"));
  };
  const auto round = [&] {
    for (const char* flag : {"--ftrace-out=log", "--ftrace-record=run", "--ftrace-stats"}) {
      trace_a_tick({flag});
    }
    // The thread may have been stopped on its way out of the runtime.
    await_tick();
  };
  const auto before = state();
  round();
  round();
  const std::string size = status("VmSize");
  for (int i = 0; i < 5; i++) round();
  EXPECT_EQ(status("VmSize"), size);
  EXPECT_EQ(state(), before);
  EXPECT_THAT(proc("maps"), Not(HasSubstr(workspace_.path("run"))));
  expect_clean_end();
}

TEST_F(Attach, AStoppedProgramStaysStopped) {
  start({build("ticker.c")});
  kill(pid(), SIGSTOP);
  ASSERT_TRUE(reaches_state('T'));
  EXPECT_EQ(attach({"--for=1ms"}).exit_code, 0);
  EXPECT_TRUE(reaches_state('T'));
  kill(pid(), SIGCONT);
  expect_clean_end();
}

class AttachToWorkers : public Attach, public testing::WithParamInterface<const char*> {};

TEST_P(AttachToWorkers, FourThreadsKeepTheirResultsAndSignalsThroughAHundredAttaches) {
  const Arguments outputs[] = {
      {"--ftrace-out=/dev/null"},
      {"--ftrace-stats"},
      {"--ftrace-record=run"},
      {"--ftrace-record=run", "--ftrace-ring=4K"},
      {"--ftrace-record=run", "--ftrace-min=1us"},
      {"--ftrace-record=run", "--ftrace-slow=compute:1us"},
      {"--ftrace-last=8"},
      {"--ftrace-only=compute"},
      {"--ftrace-stats", "--ftrace-under=compute", "--ftrace-clock=monotonic"},
      {"--ftrace-record=run", "--ftrace-last=8"},
  };
  start({build("workers.c", {"-pthread", GetParam()})});
  ASSERT_TRUE(reaches_state('Z'));
  int with_calls = 0;
  for (size_t i = 0; i < 100; i++) {
    Arguments flags = outputs[i % std::size(outputs)];
    SCOPED_TRACE(testing::PrintToString(flags));
    flags.emplace_back("--for=2ms");
    const Outcome outcome = attach(flags);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err.substr(0, 1000);
    EXPECT_THAT(outcome.err, Not(HasSubstr("ftrace: ")));
    with_calls += outcome.err.find("compute") != std::string::npos;
    if (flags[0] != "--ftrace-record=run") continue;
    const Outcome read = workspace_.run({built_path("bin/ftrace"), "report", "run"});
    EXPECT_EQ(read.exit_code, 0) << read.err;
    EXPECT_THAT(read.err, Not(ContainsRegex("damaged|truncated|lost")));
  }
  EXPECT_GT(with_calls, 0);
  expect_clean_end();
}

INSTANTIATE_TEST_SUITE_P(, AttachToWorkers, testing::Values("--libc=system", "--libc=mini"));

class AttachToBlocked : public Attach {
 protected:
  void start_blocked(const std::string& program, const std::string& call) {
    start({program, call});
    // Once it has printed "ready", the only place where the program sleeps is the call under test.
    ASSERT_TRUE(reaches_state('S'));
  }

  // The number of the call that the program is blocked in, then its arguments.
  std::vector<uint64_t> blocked_call() const {
    std::vector<uint64_t> numbers;
    EXPECT_TRUE(eventually([&] { return !proc("syscall").starts_with("running"); }));
    std::istringstream words(proc("syscall"));
    for (std::string word; words >> word;) numbers.push_back(std::stoull(word, nullptr, 0));
    return numbers;
  }
};

TEST_F(AttachToBlocked, NoCallEndsEarlyOrShort) {
  const std::string program = build("blocked.c");
  for (const char* call : {"read", "accept", "nanosleep", "poll", "futex", "sigsuspend",
                           "epoll_wait", "epoll_forever", "sigtimedwait", "semop", "socket_timeout",
                           "write", "writev", "sendto", "sendmsg", "recv_all"}) {
    SCOPED_TRACE(call);
    start_blocked(program, call);
    for (int i = 0; i < 3; i++) {
      const Outcome outcome = attach({"--for=1ms"});
      EXPECT_EQ(outcome.exit_code, 0);
      EXPECT_EQ(outcome.err, "");
    }
    expect_clean_end();
  }
}

TEST_F(AttachToBlocked, NanosleepKeepsItsDeadline) {
  start_blocked(build("blocked.c"), "nanosleep");
  ASSERT_EQ(attach({"--for=1ms"}).exit_code, 0);
  EXPECT_EQ(blocked_call().at(0), SYS_restart_syscall);
  expect_clean_end();
}

TEST_F(AttachToBlocked, EpollWaitsOnlyForTheTimeThatIsLeftAndKeepsOneFrame) {
  constexpr int kTimeout = 4;
  constexpr int kStackPointer = 7;
  if (!std::filesystem::exists("/proc/self/sched")) GTEST_SKIP() << "the kernel shows no clock";
  start_blocked(build("blocked.c"), "epoll_wait");
  std::this_thread::sleep_for(200ms);
  ASSERT_EQ(attach({"--for=1ms"}).exit_code, 0);
  const std::vector<uint64_t> first = blocked_call();
  EXPECT_LT(first.at(kTimeout), 1'000'000 - 10);
  EXPECT_GT(first.at(kTimeout), 800'000);
  ASSERT_EQ(attach({"--for=1ms"}).exit_code, 0);
  EXPECT_EQ(blocked_call().at(kStackPointer), first.at(kStackPointer));
  expect_clean_end();
}

}  // namespace
}  // namespace ftrace::test
