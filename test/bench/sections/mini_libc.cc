// The mini libc's functions against glibc's, on the inputs that are hardest for each.

#include "test/bench/harness/table.h"
#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"

namespace ftrace::bench {
namespace {

struct Case {
  std::string function;
  std::string input;  // as programs/libc_cases.c knows it
  std::string description;
  long calls;  // enough for about 10 ms
};

const Case kCases[] = {
    {"strlen", "any", "16 KiB", 100'000},
    {"strcmp", "equal", "16 KiB, equal", 40'000},
    {"strcmp", "word", "7 bytes, equal", 4'000'000},
    {"strcasecmp", "other-case", "16 KiB in the other case", 20'000},
    {"strcasecmp", "word", "7 bytes, equal", 3'000'000},
    {"strcspn", "small-set", "16 KiB, a set of 5", 6'000},
    {"strcspn", "large-set", "16 KiB, a set of 24", 2'000},
    {"strcspn", "near", "3 bytes, a set of 5", 3'000'000},
    {"strspn", "letters", "16 KiB, a set of 26", 2'000},
    {"strstr", "line", "a short line", 1'000'000},
    {"strstr", "absent", "16 KiB without the word", 20'000},
    {"strstr", "run", "a needle of `aa…b…aa` in 16 KiB of `a`", 20'000},
    {"strstr", "periodic", "a needle of `abab…bb…ab` in 16 KiB of `ab`", 2'000},
    {"strstr", "two-letters", "16 KiB of `a` and `b` at random", 500},
    {"strcasestr", "run", "a needle of `aa…b…aa` in 16 KiB of `a`", 500},
    {"memmem", "two-letters", "16 KiB of `a` and `b` at random", 500},
    {"ctype", "any", "`isalpha`, `isspace` and `tolower` over 16 KiB", 500},
    {"ftell", "file", "after a seek", 2'000'000},
    {"fnmatch", "any", "a star and two brackets", 20'000},
    {"regexec", "literal", "2,000 letters that match themselves", 500},
    {"regexec", "words", "any of 200 words, in 16 KiB without them", 50},
    {"setenv", "any", "a new value each time", 40'000},
    {"malloc", "any", "3 MiB, filled and freed", 100},
    {"realloc", "any", "doubled up to 16 MiB, filled and freed", 40},
};

Figures plan_case(Plan& plan, const Case& each) {
  return [each, mini = plan.program("libc_cases-mini"), glibc = plan.program("libc_cases-plain"),
          round_count = plan.rounds()](RatioTable& table) {
    Rounds rounds;
    const auto add = [&](const std::string& program) -> const Trial& {
      return rounds.add([&each, program] {
        const auto repeat = [&](long calls) {
          return run({.words = {program, each.function + ":" + each.input, std::to_string(calls)}})
              .cost;
        };
        return cost_per_unit(repeat, each.calls);
      });
    };
    const Trial& ours = add(mini);
    const Trial& theirs = add(glibc);
    rounds.run(round_count);
    table.add("`" + each.function + "`: " + each.description, ours.cpu_ns, theirs.cpu_ns, "CPU ns",
              at_most(3));
  };
}

}  // namespace

Section plan_mini_libc(Plan& plan) {
  std::vector<Figures> figures;
  for (const Case& each : kCases) {
    if (plan.wants({"libc", each.function})) figures.push_back(plan_case(plan, each));
  }
  return ratio_section("The mini libc / glibc, on hard inputs", figures);
}

}  // namespace ftrace::bench
