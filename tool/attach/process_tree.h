// The processes of one attach: the root, and with --follow-forks those that it starts.
//
// A forked child goes on with its parent's trace, and only has to be found. Any other process, such
// as one that has started a new program, is attached to afresh and adds to the same files.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "tool/attach/child_watch.h"
#include "tool/attach/runtime_flags.h"
#include "tool/attach/spool.h"
#include "tool/attach/tracee.h"

namespace ftrace::attach {

class ProcessTree {
 public:
  // Throws Refusal.
  ProcessTree(std::unique_ptr<Tracee> root, RuntimeFlags& flags, bool follows_forks,
              Waiter& waiter);

  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() { deliver_files(); }

  // False if the program has gone. Throws Refusal.
  bool attach(CallsUnderWay calls);
  // Does what is due, and returns how long the next call can wait.
  std::chrono::nanoseconds tend();
  bool is_empty() const { return members_.empty() && Clock::now() >= lingers_until_; }
  // False, after a message, if some process is still traced.
  bool detach();
  // Puts the files that the program could not open in their places. False, after a message,
  // if one cannot be.
  bool deliver_files();
  bool has_lost_root() const { return has_lost_root_; }

 private:
  struct Member {
    uint64_t start_tick;
    std::unique_ptr<Tracee> tracee = nullptr;  // Null until it is traced.
    std::optional<Memory> refused = {};        // Its present program cannot be traced.
    Clock::time_point since = Clock::now();
    bool is_detached = false;
  };

  std::optional<Reply> send(Tracee& tracee, Command command,
                            const std::vector<std::string>& more_flags = {});
  bool spool_files(const Task& thread);
  void note_origin(const Task& thread);
  void look_for_children(bool is_due);
  void tell_of_untraced_child(bool is_due);
  // False if the process has ended.
  bool tend(pid_t pid, Member& member);
  bool adopt(pid_t pid, Member& member);
  void attach_afresh(pid_t pid, Member& member);
  void tell_of_late_start();
  bool detach_members();

  const pid_t root_;
  RuntimeFlags& flags_;
  const bool follows_forks_;
  const bool keeps_forks_;  // The root's runtime goes on in a forked child.
  Waiter& waiter_;
  Relay& console_;
  std::list<Spool> spools_;
  ChildWatch watch_;
  std::map<pid_t, Member> members_;
  ControlRequest request_ = {};
  std::string inheritance_;  // The flag by which a trace adds to the root's files.
  Clock::time_point next_look_;
  Clock::time_point lingers_until_;
  bool has_lost_root_ = false;
  bool has_seen_child_ = false;
  bool has_told_of_late_start_ = false;
};

}  // namespace ftrace::attach
