// What /proc says about one thread. A thread can end at any moment, and then its files read as
// empty.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace ftrace::attach {

class Task {
 public:
  explicit Task(pid_t id) : id_(id) {}

  pid_t id() const { return id_; }
  std::string path(std::string_view name) const;
  std::string read(std::string_view name) const;

  // What follows "KEY:" in one of the files of such lines, as "status" and "sched" are.
  std::string field(std::string_view file, std::string_view key) const;
  // The number in a field of "status" that has `column` others before it, or 0.
  uint64_t status_number(std::string_view key, int column = 0) const;

  // 'R' running, 'S' blocked, 'D' in uninterruptible sleep, 'T' stopped; '\0' if it is gone.
  char state() const;
  // False for a thread that is ending, and for the kernel's own workers.
  bool runs_user_code() const;
  bool is_kernel_thread() const;
  // Whether it has called exec since it was forked.
  bool has_called_exec() const;
  int last_cpu() const;
  // The user as whom it opens files.
  uid_t file_user() const { return status_number("Uid", 3); }
  // Its id in its own namespace of process ids.
  pid_t inner_id() const;

  // With the id, this tells a process from any later one. It is 0 if the process is gone.
  uint64_t start_tick() const;
  std::chrono::nanoseconds age() const;
  // The minor page faults of its reaped children. It grows whenever the process has waited for a
  // child.
  uint64_t faults_of_children() const;

 private:
  std::string stat_field(int number) const;

  pid_t id_;
};

}  // namespace ftrace::attach
