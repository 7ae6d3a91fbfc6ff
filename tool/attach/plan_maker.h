// Runs `ftrace plan` and `ftrace plan-values` on the modules of a process that the tool is attached
// to.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ftrace/abi/errand.h"
#include "tool/attach/waiter.h"

namespace ftrace::attach {

class PlanMaker {
 public:
  PlanMaker(pid_t pid, Waiter& waiter) : pid_(pid), waiter_(waiter) {}

  // Makes the plan ahead of time for the module whose ELF header is at this address. Any failure is
  // left for answer() to find.
  void prepare(uint64_t header, bool ignores_sleds);
  // It gives up once the plan is no longer `is_wanted`. Throws why it has failed.
  void answer(const Errand& errand, const std::function<bool()>& is_wanted);

 private:
  struct Order {
    uint64_t inode;
    uint32_t version;
    bool with_names;
    bool ignores_sleds;

    std::vector<std::string> command() const;
    auto operator<=>(const Order&) const = default;
  };

  void run_planner(const std::vector<std::string>& command, const std::string& path, int module,
                   int plan, const std::function<bool()>& is_wanted);

  const pid_t pid_;
  Waiter& waiter_;
  std::map<Order, std::string> prepared_;
};

}  // namespace ftrace::attach
