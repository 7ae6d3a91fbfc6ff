// Things to time, and the interleaved rounds in which they are timed.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <vector>

#include "test/bench/harness/child.h"
#include "test/bench/harness/samples.h"

namespace ftrace::bench {

struct Trial {
  std::function<Cost()> run;
  Samples cpu_ns = {};
  Samples wall_ns = {};
};

// The cost of one unit of work: the difference between runs of `units` and of none, so that
// starting and stopping are left out.
Cost cost_per_unit(const std::function<Cost(long units)>& run, long units);

class Rounds {
 public:
  // The result has its samples once `run` returns.
  const Trial& add(std::function<Cost()> run);
  const Trial& add(const Command& command);
  // The same for a trial that always runs just before or after the one added last, so that the
  // machine has little time to change between the two.
  const Trial& add_beside(std::function<Cost()> run);

  // Each round runs every trial once, in a new order.
  void run(int rounds);

 private:
  std::list<Trial> trials_;
  std::vector<std::vector<Trial*>> groups_;
};

// Shows what the harness is doing, if stderr is a terminal. An empty text clears the line.
void show_progress(const std::string& text);

}  // namespace ftrace::bench
