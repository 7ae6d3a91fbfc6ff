#include "tool/attach/child_watch.h"

#include <linux/kcmp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <sstream>

#include "tool/attach/target.h"

namespace ftrace::attach {

std::set<pid_t> children_of(pid_t parent) {
  std::set<pid_t> children;
  for (const Task& thread : threads_of(parent)) {
    std::istringstream ids(thread.read("children"));
    for (pid_t id = 0; ids >> id;) children.insert(id);
  }
  return children;
}

// Only processes that started after the tool count as new. That leaves out older orphans, which the
// root may yet inherit.
ChildWatch::ChildWatch(pid_t root)
    : root_(root),
      shares_our_ids_(root_.inner_id() == root),
      first_tick_(Task(getpid()).start_tick()),
      faults_(root_.faults_of_children()),
      first_children_(children_of(root)) {
  for (const pid_t child : first_children_) is_new(child);
  is_new(root);
  // The root may be the shell that has run us.
  is_new(getpid());
}

bool ChildWatch::is_new(pid_t pid) {
  if (seen_.size() > prune_at_) {
    std::erase_if(seen_,
                  [](const auto& each) { return Task(each.first).start_tick() != each.second; });
    prune_at_ = 2 * seen_.size() + 1024;
  }
  const uint64_t tick = Task(pid).start_tick();
  return std::exchange(seen_[pid], tick) != tick && tick >= first_tick_;
}

std::vector<pid_t> ChildWatch::new_children_of(pid_t parent) {
  std::vector<pid_t> found;
  for (const pid_t child : children_of(parent)) {
    if (is_new(child)) found.push_back(child);
  }
  return found;
}

std::vector<pid_t> ChildWatch::find_announced(const std::vector<pid_t>& ids, const Relay& relay) {
  std::vector<pid_t> candidates;
  if (shares_our_ids_) {
    candidates = ids;
  } else if (!ids.empty()) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
      const pid_t pid = atoi(entry.path().filename().c_str());
      if (pid != 0 && std::ranges::count(ids, Task(pid).inner_id()) != 0) candidates.push_back(pid);
    }
  }
  std::erase_if(candidates,
                [&](pid_t pid) { return !relay.is_open_in(Task(pid)) || !is_new(pid); });
  return candidates;
}

bool ChildWatch::has_reaped_a_new_child() {
  const uint64_t faults = root_.faults_of_children();
  if (faults <= faults_) return false;
  faults_ = faults;
  return std::erase_if(first_children_, [](pid_t each) { return Task(each).state() == 0; }) == 0;
}

// Without kcmp, the sign is a parent in uninterruptible sleep, where vfork keeps it until the exec.
bool has_parents_memory(pid_t pid) {
  const std::vector<Task> parents = threads_of(Task(pid).status_number("PPid"));
  if (parents.empty()) return false;
  const long order = syscall(SYS_kcmp, pid, parents.front().id(), KCMP_VM, 0, 0);
  return order >= 0
             ? order == 0
             : std::ranges::any_of(parents, [](const Task& each) { return each.state() == 'D'; });
}

}  // namespace ftrace::attach
