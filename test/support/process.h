// Runs programs for the tests: to completion with their output captured, or in the background.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace ftrace::test {

using Arguments = std::vector<std::string>;

inline Arguments operator+(Arguments words, const Arguments& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

struct Outcome {
  int exit_code = -1;  // -1 if a signal ended it
  int signal = 0;
  bool dumped_core = false;
  long peak_kib = 0;  // resident memory
  std::string out;
  std::string err;
};

struct Launch {
  std::filesystem::path directory = {};
  Arguments environment = {};  // NAME=VALUE, on top of the test's own, less FTRACE
  int timeout_seconds = 300;
};

// A process whose stdout and stderr go to files. It is killed if it outlives this object.
class Process {
 public:
  explicit Process(const Arguments& command, const Launch& launch = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // Waits until its stdout holds `text`. False if it ends or times out first.
  bool await_output(const std::string& text) const;
  // Kills it with SIGKILL if it times out.
  Outcome wait();

 private:
  pid_t pid_ = 0;
  int out_;
  int err_;
  int timeout_seconds_;
};

Outcome run(const Arguments& command, const Launch& launch = {});

// Runs a bash command line.
Outcome shell(const std::string& command, const Launch& launch = {});

}  // namespace ftrace::test
