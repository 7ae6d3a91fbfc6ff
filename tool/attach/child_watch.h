// Notices the children that processes start, by looking in /proc from time to time.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "tool/attach/relay.h"

namespace ftrace::attach {

std::set<pid_t> children_of(pid_t parent);

class ChildWatch {
 public:
  // The children that `root` has now do not count.
  explicit ChildWatch(pid_t root);

  // Each of these returns a process only once.
  std::vector<pid_t> new_children_of(pid_t parent);
  // `ids` are in the processes' own PID namespaces. A process counts only if it has the relay open.
  std::vector<pid_t> find_announced(const std::vector<pid_t>& ids, const Relay& relay);

  // Whether the root has waited for a child that it did not have at first.
  bool has_reaped_a_new_child();

 private:
  bool is_new(pid_t pid);

  const Task root_;
  const bool shares_our_ids_;
  const uint64_t first_tick_;
  uint64_t faults_;
  std::set<pid_t> first_children_;
  std::map<pid_t, uint64_t> seen_;  // with their start ticks
  size_t prune_at_ = 0;
};

// Whether this is a child of vfork or posix_spawn that has yet to exec.
bool has_parents_memory(pid_t pid);

}  // namespace ftrace::attach
