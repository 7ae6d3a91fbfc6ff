// Runs each kind of large job at a tenth of its size and at full size. Every call must be there,
// and CPU time and memory must grow no faster than the job. Then it goes past the stated limits.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/resource.h>

#include "test/support/report.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

constexpr int kScale = 10;
// A job that outgrows the caches costs more a step; one that is quadratic costs 100 times.
constexpr double kMostTimeGrowth = 2.5 * kScale;
constexpr double kMostMemoryGrowth = 1.1 * kScale;
constexpr double kMostFlatMemoryGrowth = 1.5;
constexpr long kFunctionsInPart = 1000;
const Launch kPatiently = {.timeout_seconds = 1800};

struct Job {
  Arguments command;
  uint64_t calls;
};

struct Cost {
  double seconds = 0;  // of CPU
  double mib = 0;      // the most that was resident
};

enum class Memory { kGrows, kFlat };

double children_seconds() {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

uint64_t total_calls(const std::string& table) {
  const Report report(table);
  uint64_t calls = 0;
  for (const std::string& function : report.functions()) calls += report.calls(function);
  return calls;
}

class Stress : public testing::Test {
 protected:
  // The suite's programs are built here, once, and run here.
  static const Workspace& home() {
    static const Workspace workspace;
    return workspace;
  }

  static void SetUpTestSuite() {
    home().build(source_path("test/stress/loads.c"), {"-c"}, "loads.o");
    home().build(source_path("test/stress/part.c"), {"-O0", "-fPIC", "-c"}, "part.o");
  }

  static void make(const std::string& commands) {
    const Outcome outcome =
        home().shell(fmt::format("set -e; cc='{}'; {}", built_path("bin/ftrace-cc"), commands));
    if (outcome.exit_code != 0) throw std::runtime_error(commands + "\n" + outcome.err);
  }

  // Each has a thousand functions with names of their own. Returns the files as bash spells them.
  static std::string parts(int count) {
    make(
        fmt::format("for i in {{0..{}}}; do [ -e part$i.o ] || "
                    "objcopy --prefix-symbols=part${{i}}_ part.o part$i.o; done",
                    count - 1));
    return fmt::format("part{{0..{}}}.o", count - 1);
  }

  static std::string libraries(int count) {
    make(
        fmt::format("for f in {}; do [ -e lib${{f%.o}}.so ] || $cc -shared $f -o lib${{f%.o}}.so; "
                    "done",
                    parts(count)));
    return fmt::format("./libpart{{0..{}}}.so", count - 1);
  }

  static Arguments linked_with(const std::string& files, const std::string& name) {
    make(fmt::format("[ -e {1} ] || $cc loads.o -pthread -Wl,--no-as-needed {0} -o {1}", files,
                     name));
    return {"./" + name};
  }

  static Arguments load(const std::string& kind, long count) {
    return linked_with("", "loads") + Arguments{kind, std::to_string(count)};
  }

  static Arguments report() { return {built_path("bin/ftrace"), "report", "trace"}; }

  // The least of three runs, or of one if that is long enough to be steady.
  Cost measure(const Arguments& command) {
    Cost least = {1e9, 1e9};
    for (int run = 0; run < 3 && (run == 0 || least.seconds < 2); run++) {
      // A child's peak memory includes what it inherited from this process before its exec.
      outcome_ = {};
      malloc_trim(0);
      const double before = children_seconds();
      outcome_ = home().run(command, kPatiently);
      EXPECT_EQ(outcome_.exit_code, 0) << "signal " << outcome_.signal << "\n" << outcome_.err;
      least = {std::min(least.seconds, children_seconds() - before),
               std::min(least.mib, outcome_.peak_kib / 1024.0)};
    }
    return least;
  }

  using Costs = std::vector<std::pair<std::string, Cost>>;

  Costs costs_of(const Job& job, bool needs_ring) {
    Costs costs = {{"untraced", measure(job.command)}};
    costs.emplace_back("log", measure(job.command + Arguments{"--ftrace-out=/dev/null"}));
    EXPECT_EQ(outcome_.err, "");
    const Arguments count_lines = {"bash", "-c", "\"$@\" --ftrace 2>&1 >/dev/null | wc -l", "bash"};
    EXPECT_EQ(home().run(count_lines + job.command, kPatiently).out,
              fmt::format("{}\n", job.calls));

    costs.emplace_back("stats", measure(job.command + Arguments{"--ftrace-stats"}));
    EXPECT_EQ(total_calls(outcome_.err), job.calls);

    Arguments record = job.command + Arguments{"--ftrace-record=trace"};
    if (needs_ring) record.push_back("--ftrace-ring=1M");
    costs.emplace_back(needs_ring ? "ring" : "recording", measure(record));
    EXPECT_EQ(outcome_.err, "");
    costs.emplace_back("ftrace report", measure(report()));
    if (needs_ring) {
      EXPECT_NEAR(total_calls(outcome_.out), (1 << 20) / 8.0, 20'000);
    } else {
      EXPECT_EQ(total_calls(outcome_.out), job.calls);
    }
    std::filesystem::remove(home().path("trace"));
    return costs;
  }

  // `job_of` makes the job of a size. A recording of more than kMostRecorded calls is a ring, to
  // spare the disk.
  void expect_linear(const char* unit, long size, const std::function<Job(long)>& job_of,
                     Memory memory = Memory::kGrows) {
    constexpr uint64_t kMostRecorded = 20'000'000;
    const Job job = job_of(size);
    const Costs small = costs_of(job_of(size / kScale), job.calls > kMostRecorded);
    const Costs large = costs_of(job, job.calls > kMostRecorded);
    fmt::print("{:<16}{:^28}{:^28}{:>22}\n", fmt::format("{} {}", size, unit), "CPU seconds",
               "peak MiB", "KiB more for each");
    for (size_t i = 0; i < small.size(); i++) {
      const auto& [name, before] = small[i];
      const Cost after = large[i].second;
      const double time_growth = after.seconds / before.seconds;
      const double memory_growth = after.mib / before.mib;
      const bool is_reader = name.starts_with("ftrace");
      const double untraced = i == 0 || is_reader ? 0 : large[0].second.mib - small[0].second.mib;
      fmt::print("  {:<14}{:9.3f}{:9.3f}{:7.1f}x  {:9.1f}{:9.1f}{:7.1f}x  {:18.3f}\n", name,
                 before.seconds, after.seconds, time_growth, before.mib, after.mib, memory_growth,
                 1024 * (after.mib - before.mib - untraced) / (size * (1 - 1.0 / kScale)));
      if (i == 0) continue;
      // The loader and the kernel have costs of their own, which may grow faster.
      const double own_growth = is_reader ? 0 : large[0].second.seconds / small[0].second.seconds;
      EXPECT_LE(time_growth, std::max(kMostTimeGrowth, own_growth)) << name;
      EXPECT_LE(memory_growth,
                memory == Memory::kFlat && !is_reader ? kMostFlatMemoryGrowth : kMostMemoryGrowth)
          << name;
    }
  }

  void expect_runs_on(const Arguments& command, const std::string& message) {
    outcome_ = home().run(command, kPatiently);
    EXPECT_EQ(outcome_.exit_code, 0) << "signal " << outcome_.signal;
    EXPECT_EQ(outcome_.out, "done\n");
    EXPECT_THAT(outcome_.err, HasSubstr(message));
  }

  Outcome outcome_;
};

TEST_F(Stress, IdleThreadsCostInProportion) {
  expect_linear("threads", 1000, [](long n) { return Job{load("idle-threads", n), 10UL * n}; });
}

TEST_F(Stress, BusyThreadsCostInProportion) {
  expect_linear("threads", 1000, [](long n) { return Job{load("busy-threads", n), 9000UL * n}; });
}

TEST_F(Stress, ThreadsThatHaveEndedCostNoMemory) {
  expect_linear(
      "threads", 100'000,
      [](long n) {
        return Job{load("brief-threads", n), 10UL * n};
      },
      Memory::kFlat);
}

TEST_F(Stress, FunctionsCostInProportion) {
  expect_linear("functions", 100'000, [](long n) {
    return Job{linked_with(parts(n / kFunctionsInPart), fmt::format("functions{}", n)), 1UL * n};
  });
}

TEST_F(Stress, LinkedLibrariesCostInProportion) {
  expect_linear("libraries", 200, [](long n) {
    return Job{linked_with(libraries(n), fmt::format("linked{}", n)), 1UL * kFunctionsInPart * n};
  });
}

TEST_F(Stress, OpenedLibrariesCostInProportion) {
  libraries(200);
  expect_linear("libraries", 200, [](long n) {
    return Job{load("libraries", n), 1UL * kFunctionsInPart * n};
  });
}

TEST_F(Stress, RecursionCostsInProportion) {
  expect_linear("levels", 1'000'000, [](long n) { return Job{load("recursion", n), n + 1UL}; });
}

TEST_F(Stress, CallsCostNoMemory) {
  expect_linear(
      "calls", 1'000'000'000,
      [](long n) {
        return Job{load("calls", n), 1UL * n};
      },
      Memory::kFlat);
}

TEST_F(Stress, CallsPastTheDepthLimitAreCountedAndTracingGoesOn) {
  constexpr long kLimit = 4'194'304;
  const std::string message =
      "ftrace: 1000 calls were not traced: they were nested more than 4194304 deep";
  const Arguments command = load("recursion", kLimit + 1000);
  expect_runs_on(command + Arguments{"--ftrace-out=/dev/null"}, message);
  expect_runs_on(command + Arguments{"--ftrace-stats"}, message);
  const Report stats(outcome_.err);
  expect_runs_on(command + Arguments{"--ftrace-record=trace"}, message);
  for (const Report& table : {stats, Report(home().run(report()).out)}) {
    EXPECT_EQ(table.calls("dive"), kLimit);
    EXPECT_EQ(table.calls("leaf"), 1);
  }
}

TEST_F(Stress, FunctionsPastTheLimitAreReportedAndTheRestAreTraced) {
  make(fmt::format("$cc -shared {} -o liball.so", parts(100)));
  expect_runs_on(load("copies", 43) + Arguments{"--ftrace-out=log", "--ftrace-only=leaf"},
                 "ftrace: more than 4194303 functions: some in " + home().path("copy41.so") +
                     " are not traced");
  EXPECT_THAT(home().read("log"), testing::EndsWith(" leaf\n"));
}

// Its calls are held in memory until it proves slow, which it does by sleeping after them.
TEST_F(Stress, CallsPastWhatASlowCallCanHoldAreCounted) {
  constexpr long kCalls = 3'000'000;
  const Arguments flags = {"--ftrace-record=trace", "--ftrace-slow=watched:3s"};
  expect_runs_on(load("watched", kCalls) + flags, " calls could not be recorded");
  const uint64_t lost = std::stoull(outcome_.err.substr(outcome_.err.find(' ')));
  EXPECT_EQ(Report(home().run(report()).out).calls("leaf") + lost, kCalls);
}

}  // namespace
}  // namespace ftrace::test
