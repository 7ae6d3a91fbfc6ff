// Running or waiting: planted waits in a real program, against what it has measured of itself.

#include <sys/syscall.h>
#include <unistd.h>

#include <map>
#include <regex>
#include <sstream>

#include "test/runtime/traced.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr char kOwnFunctions[] = "sleeps,spins,touches,naps,locks,contends,mixes,idles";

struct Shares {
  double cpu = 0;
  double blocked = 0;
  double preempted = 0;
  double unmeasured = 0;
  double faults = 0;
};
using SharesByName = std::map<std::string, Shares>;

// `truth` is the program's output. The machine may be busy, so the expected figures come from what
// the program measured.
void expect_planted_shares(SharesByName found, const std::string& truth) {
  const std::map<std::string, double> slept = {
      {"spins", 0}, {"touches", 0}, {"contends", 0}, {"mixes", 60e6}};
  std::istringstream lines(truth);
  std::string name;
  size_t count = 0;
  for (double wall = 0, cpu = 0; lines >> name >> wall >> cpu; count++) {
    const Shares& shares = found[name];
    // --ftrace-stats lists only the functions that have waited.
    if (name == "spins" && shares.cpu == 0 && cpu > 0.85 * wall) continue;
    EXPECT_NEAR(shares.cpu, cpu, wall / 10) << name;
    EXPECT_NEAR(shares.blocked + shares.preempted, wall - cpu, wall / 10) << name;
    // The wait for a processor after a sleep counts as blocked.
    if (name == "sleeps") {
      EXPECT_GT(shares.blocked, 90e6);
      EXPECT_NEAR(shares.blocked, wall - cpu, wall / 10);
    }
    if (slept.contains(name)) {
      EXPECT_NEAR(shares.blocked, slept.at(name), wall / 10) << name;
    }
  }
  EXPECT_EQ(count, 7U);
  EXPECT_GT(found["locks"].blocked, 90e6);
  EXPECT_GT(found["naps"].blocked, 45e6);
  EXPECT_GT(found["contends"].preempted, found["contends"].cpu);
  EXPECT_NEAR(found["touches"].faults, 4096, 409);
  EXPECT_LT(found["idles"].cpu, found["idles"].unmeasured / 10);
}

class Waits : public OnEachLibc {
 protected:
  Outcome run_as_ordinary_user(const Arguments& flags) {
    namespace fs = std::filesystem;
    fs::copy_file(program("waits.c"), path("waits"), fs::copy_options::skip_existing);
    fs::permissions(directory(), fs::perms::all);
    Arguments command = {"./waits"};
    if (geteuid() == 0)
      command = {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "./waits"};
    command.insert(command.end(), flags.begin(), flags.end());
    return succeed(command);
  }

  SharesByName recorded_shares() const {
    const std::string json =
        tool({"report", "recording", "--format=json", std::string("--only=") + kOwnFunctions});
    write("json", json);
    std::istringstream rows(
        shell("jq -r '.[] | [.function, .self_cpu_ns, .self_blocked_ns, .self_preempted_ns, "
              ".self_unmeasured_ns, .self_faults] | @tsv' json")
            .out);
    SharesByName shares;
    std::string name;
    for (Shares s; rows >> name >> s.cpu >> s.blocked >> s.preempted >> s.unmeasured >> s.faults;)
      shares[name] = s;
    return shares;
  }
};

INSTANTIATE_TEST_SUITE_P(, Waits, testing::Values("-pie", "--libc=mini"), libc_name);

TEST_P(Waits, ARecordingHasEachShare) {
  const Outcome outcome = run_as_ordinary_user({"--ftrace-record=recording"});
  expect_planted_shares(recorded_shares(), outcome.out);
  EXPECT_THAT(tool({"tree", "recording", "--slow=contends:1ms"}),
              AllOf(HasSubstr("  no culprit: for "), HasSubstr("  it was preempted for "),
                    Not(HasSubstr("<--")), ContainsRegex("meanwhile[^\n]*\n[^\n]* in rival")));
}

// With --ftrace-min, `nap` is mostly dropped, and its waits become those of `naps`.
TEST_P(Waits, RingsMinAndSlowCallsHaveThemToo) {
  const std::string slow = std::string("--ftrace-slow=") + kOwnFunctions + ":1us";
  for (const Arguments& flags : {Arguments{"--ftrace-ring=1M", "--ftrace-min=3ms"},
                                 Arguments{slow, "--ftrace-clock=monotonic"}}) {
    SCOPED_TRACE(flags[0]);
    const Outcome outcome = run_as_ordinary_user({"--ftrace-record=recording", flags[0], flags[1]});
    expect_planted_shares(recorded_shares(), outcome.out);
  }
}

TEST_P(Waits, StatsSayWhereSelfTimeWent) {
  const Outcome outcome =
      run_as_ordinary_user({"--ftrace-stats", std::string("--ftrace-only=") + kOwnFunctions});
  const std::regex sentence(
      "self time of (\\w+): cpu (\\S+), blocked (\\S+), preempted (\\S+),(?: not measured "
      "(\\S+),)? faults (\\d+)");
  SharesByName shares;
  for (std::sregex_iterator match(outcome.err.begin(), outcome.err.end(), sentence), end;
       match != end; ++match) {
    const auto duration = [&](int group) {
      std::istringstream text(match->str(group));
      double ns = 0;
      read_duration(text, ns);
      return ns;
    };
    shares[match->str(1)] = {duration(2), duration(3), duration(4), duration(5),
                             std::stod(match->str(6))};
  }
  expect_planted_shares(shares, outcome.out);
}

// These are the commands of docs/slow-request.md.
TEST_P(Waits, MeanwhileLeadsFromAStallToTheHolderOfTheLock) {
  succeed({program("waits.c"), "stall", "--ftrace-record=recording", "--ftrace-slow=locks:50ms",
           "--ftrace-meanwhile"});
  EXPECT_THAT(tool({"tree", "recording"}),
              AllOf(HasSubstr("1 of its 10 calls in all"), HasSubstr("  it was blocked for "),
                    ContainsRegex("meanwhile, while it was blocked[^\n]*\n[^\n]*rebuild_index")));
  // The whole run would take 16 MB.
  EXPECT_LT(std::filesystem::file_size(path("recording")), 4U << 20);
}

TEST_P(Waits, TheFaultsOfBriefCallsAddUpInTheirCaller) {
  const Outcome outcome =
      succeed({program("waits.c"), "fills", "--ftrace-record=recording", "--ftrace-stats"});
  write("json", tool({"report", "recording", "--format=json", "--under=fills"}));
  EXPECT_NEAR(std::stod(shell("jq 'map(.self_faults) | add' json").out), 4096, 409);
  const std::regex sentence("self time of (?:fills|touch): .* faults (\\d+)");
  double faults = 0;
  for (std::sregex_iterator match(outcome.err.begin(), outcome.err.end(), sentence), end;
       match != end; ++match)
    faults += std::stod(match->str(1));
  EXPECT_NEAR(faults, 4096, 409) << outcome.err;
}

TEST_P(Waits, MeasuringTakesNoDescriptor) {
  succeed({program("waits.c"), "descriptors", "--ftrace-record=recording", "--ftrace-only=nap"});
}

using WaitFlags = Traced;

TEST_F(WaitFlags, OffLeavesThemOut) {
  const Outcome outcome = succeed({built("waits.c"), "stall", "--ftrace-record=recording",
                                   "--ftrace-stats", "--ftrace-waits=off"});
  EXPECT_THAT(outcome.err, Not(HasSubstr("blocked")));
  EXPECT_THAT(tool({"report", "recording", "--format=json"}), HasSubstr("\"self_cpu_ns\": null"));
  EXPECT_THAT(run({built("waits.c"), "--ftrace-stats", "--ftrace-waits=no"}).err,
              HasSubstr("expected on or off"));
  EXPECT_THAT(run({built("waits.c"), "--ftrace-record=r", "--ftrace-meanwhile"}).err,
              HasSubstr("needs --ftrace-slow"));
}

TEST_F(WaitFlags, ASlowCallLongerThanTheRingIsKeptWhole) {
  succeed({built("waits.c"), "stall", "--ftrace-record=recording", "--ftrace-slow=main:50ms",
           "--ftrace-meanwhile", "--ftrace-ring=64K"});
  EXPECT_EQ(Report(tool({"report", "recording"})).calls("tiny"), 2'000'000U);
}

ON_EACH_LIBC(Sandboxed);

TEST_P(Sandboxed, AFilterThatTheProgramInstallsCostsAtMostTheWaits) {
  for (const long number :
       {SYS_getrusage, SYS_clock_gettime, SYS_openat, SYS_mprotect, SYS_membarrier, SYS_mremap}) {
    const bool is_needed = number == SYS_getrusage || number == SYS_clock_gettime;
    for (const auto& [action, way] :
         {std::pair("refuse", "prctl"), {"kill", "prctl"}, {"kill", "seccomp"}}) {
      SCOPED_TRACE(std::to_string(number) + " " + action + " " + way);
      succeed({program("sandboxed.c"), std::to_string(number), action, way,
               "--ftrace-record=recording", "--ftrace-only=main,nap"});
      EXPECT_THAT(tool({"tree", "recording"}),
                  AllOf(ContainsRegex(is_needed ? "nap  .not measured" : "nap  .blocked"),
                        Not(HasSubstr("unwound"))));
      EXPECT_LT(Report(tool({"report", "recording", "--time=cpu"}))["nap"].total, 5e6);
    }
  }
}

// The log's pipe is full for a while, and the thread waits in the tracer.
TEST_F(WaitFlags, AFlushIsNobodysTime) {
  write("busy.c", R"(volatile int sink;
__attribute__((noinline)) void tiny(void) { sink++; }
int main(void) { for (int i = 0; i < 5000; i++) tiny(); })");
  const Outcome outcome = shell(build("busy.c") +
                                " --ftrace --ftrace-stats --ftrace-record=recording 2>&1 | { read "
                                "-r; sleep 1; grep -v FUN; }");
  for (const Report& report : {Report(outcome.out), Report(tool({"report", "recording"}))}) {
    EXPECT_EQ(report.calls("tiny"), 5000U);
    EXPECT_LT(report["main"].total, 500e6);
  }
  EXPECT_THAT(info("waits"), ContainsRegex("in the tracer ([5-9]..ms|[0-9.]*s)"));
}

}  // namespace
}  // namespace ftrace::test
