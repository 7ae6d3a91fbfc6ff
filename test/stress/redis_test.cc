// Debian's Redis, built by the drivers, must behave under each output as it does untraced. It
// listens only on a socket in the test's folder. REDIS in the environment is the folder of its
// programs.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <optional>
#include <thread>

#include "test/support/call_log.h"
#include "test/support/report.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int kRequests = 500;

struct Mode {
  const char* name;
  Arguments flags;
};

const Mode kModes[] = {
    {"untraced", {}},
    {"log", {"--ftrace-out=trace"}},
    {"recording", {"--ftrace-record=trace"}},
    {"ring", {"--ftrace-record=trace", "--ftrace-ring=64K"}},
    {"min", {"--ftrace-record=trace", "--ftrace-min=20us"}},
    {"slow", {"--ftrace-record=trace", "--ftrace-slow=processCommand:20ms"}},
    {"meanwhile",
     {"--ftrace-record=trace", "--ftrace-slow=processCommand:20ms", "--ftrace-meanwhile"}},
    {"stats", {"--ftrace-stats"}},
    {"last", {"--ftrace-last=200"}},
};

std::string redis(const char* program) {
  const char* folder = getenv("REDIS");
  return std::string(folder != nullptr ? folder : ".") + "/redis-" + program;
}

class Redis : public testing::TestWithParam<Mode>, protected Workspace {
 protected:
  void SetUp() override {
    // The memory test of its crash report stays on. That writes over glibc's rseq area, for which
    // the kernel kills even an untraced server if it is preempted just then.
    const Launch launch = {.directory = directory(),
                           .environment = {"GLIBC_TUNABLES=glibc.pthread.rseq=0"},
                           .timeout_seconds = 120};
    Arguments command = {
        redis("server"),          "--port", "0", "--unixsocket", "socket", "--save", "",
        "--enable-debug-command", "yes"};
    command.insert(command.end(), GetParam().flags.begin(), GetParam().flags.end());
    server_.emplace(command, launch);
    ASSERT_TRUE(server_->await_output("ready to accept connections"));
  }

  bool is(std::string_view mode) const { return GetParam().name == mode; }

  std::string ask(Arguments words) const {
    words.insert(words.begin(), {redis("cli"), "-s", "socket"});
    return run(words, {.timeout_seconds = 120}).out;
  }

  std::string tool(Arguments words) const {
    words.insert(words.begin(), built_path("bin/ftrace"));
    const Outcome outcome = run(words);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_THAT(outcome.err, Not(AnyOf(HasSubstr("damaged"), HasSubstr("lacks"))));
    return outcome.out;
  }

  void load() const {
    const Outcome outcome = run({redis("benchmark"), "-s", "socket", "-q", "-c", "8", "-n",
                                 std::to_string(kRequests), "-t", "set,incr,lpush,sadd"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  }

  void await_child(const std::string& status) const {
    for (int tries = 0; tries < 1000; tries++) {
      const std::string info = ask({"info", "persistence"});
      if (info.find("_in_progress:1") == std::string::npos) {
        EXPECT_THAT(info, HasSubstr(status));
        return;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    ADD_FAILURE() << "its child does not end";
  }

  std::optional<Process> server_;
};

TEST_P(Redis, ServesForksAndIsAttachedTo) {
  load();
  const std::string pid = std::to_string(server_->pid());
  EXPECT_THAT(read_file("/proc/" + pid + "/cmdline"),
              testing::StartsWith(redis("server") + " unixsocket:socket"));
  const std::string digest = ask({"debug", "digest"});
  EXPECT_EQ(ask({"bgsave"}), "Background saving started\n");
  await_child("rdb_last_bgsave_status:ok");
  EXPECT_EQ(ask({"debug", "reload", "nosave"}), "OK\n");
  EXPECT_EQ(ask({"debug", "digest"}), digest);
  EXPECT_EQ(ask({"eval", "return select(2, pcall(error, 'caught'))", "0"}), "caught\n");
  EXPECT_EQ(ask({"debug", "sleep", "0.05"}), "OK\n");

  for (const char* flag : {"--ftrace-out=attached", "--ftrace-record=attached"}) {
    Process attach({built_path("bin/ftrace"), "attach", pid, "--for=1s", flag},
                   {.directory = directory()});
    load();
    EXPECT_EQ(attach.wait().exit_code, 0);
    EXPECT_GT(CallLog(tool({"log", "attached", "--only=serverCron"})).count("serverCron"), 0);
  }
  EXPECT_EQ(ask({"get", "counter:__rand_int__"}), std::to_string(3 * kRequests) + "\n");

  ask({"shutdown", "nosave"});
  const Outcome outcome = server_->wait();
  EXPECT_EQ(outcome.exit_code, 0);
  if (is("stats")) {
    EXPECT_EQ(Report(outcome.err).calls("incrCommand"), 3 * kRequests);
    return;
  }
  EXPECT_EQ(outcome.err, "");
  if (is("log") || is("recording")) {
    const CallLog log(tool({"log", "trace", "--only=incrCommand,rdbSave"}));
    EXPECT_EQ(log.count("incrCommand"), 3 * kRequests);
    EXPECT_EQ(log.count("rdbSave"), 1);
  } else if (is("slow")) {
    EXPECT_THAT(tool({"tree", "trace"}), HasSubstr("debugCommand"));
  } else if (!is("untraced") && !is("last")) {
    EXPECT_THAT(tool({"info", "trace"}), AllOf(HasSubstr("ended:      exited with status 0"),
                                               HasSubstr("--unixsocket socket")));
  }
}

TEST_P(Redis, CrashesWithItsOwnReport) {
  load();
  ask({"debug", "segfault"});
  const Outcome outcome = server_->wait();
  EXPECT_EQ(outcome.signal, SIGSEGV);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("crashed by signal: 11"), HasSubstr("(debugCommand+"),
                    HasSubstr("Fast memory test PASSED"), HasSubstr("REDIS BUG REPORT END")));
  if (is("last")) {
    EXPECT_THAT(outcome.err,
                testing::ContainsRegex("got SIGSEGV at address 0x[0-9a-f]+ in debugCommand"));
    EXPECT_THAT(outcome.err, HasSubstr("#0 debugCommand\n"));
    EXPECT_EQ(CallLog(outcome.err).count("debugCommand"), 1);
  } else if (is("log") || is("recording") || is("ring")) {
    const CallLog log(tool({"log", "trace", "--only=debugCommand,sigsegvHandler"}));
    EXPECT_EQ(log.count("debugCommand"), 1);
    EXPECT_EQ(log.count("sigsegvHandler"), 1);
  }
}

INSTANTIATE_TEST_SUITE_P(, Redis, testing::ValuesIn(kModes),
                         [](const auto& mode) { return mode.param.name; });

}  // namespace
}  // namespace ftrace::test
