// Runs a program in the current folder, and measures its time and memory.
#pragma once

#include <sys/types.h>

#include <ctime>
#include <optional>
#include <string>

#include "tool/system/programs.h"

namespace ftrace::bench {

using system::Words;

Words operator+(Words words, const Words& more);

enum class Sink {
  kKept,  // in Finished
  kNull,
  kFile,  // kOutputFile
  kPipe,  // which the harness empties
};

// Whatever a measured program writes goes in here.
inline constexpr char kOutputFolder[] = "output";
inline constexpr char kOutputFile[] = "output/file";

// Leaves kOutputFolder empty, so that no run pays for truncating what the one before it wrote.
void clear_output();

struct User {
  uid_t uid;
  gid_t gid;
};

struct Command {
  Words words;
  Words environment = {};  // NAME=VALUE, on top of the harness's own
  Sink out = Sink::kKept;
  Sink err = Sink::kKept;
  int exit_code = 0;
  std::optional<User> user = {};
};

struct Cost {
  double cpu_ns = 0;  // user and system, of every thread and of the children that it waited for
  double wall_ns = 0;
};

struct Finished {
  Cost cost;
  double peak_kib = 0;
  std::string out;
  std::string err;
};

// Gets SIGTERM if it outlives this object, or the harness.
class Child {
 public:
  explicit Child(Command command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  bool has_ended() const;
  // Waits until it has stopped or ended.
  void await_stop() const;
  // Waits until its stderr, which must be kept, holds `text`. False if it ends first.
  bool await_message(const std::string& text) const;
  // Throws the program's messages if it does not end with the command's exit code.
  Finished wait();

 private:
  int open_sink(Sink sink);

  Command command_;
  int pipe_ = -1;
  int out_;
  int err_;
  double start_ns_;
  pid_t pid_;
};

Finished run(Command command);

double read_clock_ns(clockid_t clock);

// After this call, SIGINT and SIGTERM make Child::wait throw Interrupted, so that destructors
// stop daemons and remove files.
void catch_interrupts();
struct Interrupted {};

}  // namespace ftrace::bench
