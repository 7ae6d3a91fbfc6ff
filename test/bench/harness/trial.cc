#include "test/bench/harness/trial.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <random>

namespace ftrace::bench {

Cost cost_per_unit(const std::function<Cost(long units)>& run, long units) {
  const Cost empty = run(0);
  const Cost full = run(units);
  return {(full.cpu_ns - empty.cpu_ns) / units, (full.wall_ns - empty.wall_ns) / units};
}

const Trial& Rounds::add(std::function<Cost()> run) {
  groups_.emplace_back();
  return add_beside(std::move(run));
}

const Trial& Rounds::add_beside(std::function<Cost()> run) {
  return *groups_.back().emplace_back(&trials_.emplace_back(Trial{std::move(run)}));
}

const Trial& Rounds::add(const Command& command) {
  return add([command] { return bench::run(command).cost; });
}

void Rounds::run(int rounds) {
  std::minstd_rand random;
  for (int round = 1; round <= rounds; round++) {
    show_progress(fmt::format("round {} of {}", round, rounds));
    std::shuffle(groups_.begin(), groups_.end(), random);
    for (std::vector<Trial*>& group : groups_) {
      std::reverse(group.begin(), group.end());
      for (Trial* trial : group) {
        const Cost cost = trial->run();
        trial->cpu_ns.add(cost.cpu_ns);
        trial->wall_ns.add(cost.wall_ns);
      }
    }
  }
}

void show_progress(const std::string& text) {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\r\033[K{}", text);
}

}  // namespace ftrace::bench
