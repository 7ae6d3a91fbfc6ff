// Carries the run into the program that an exec starts. It is safe in a signal handler, and in a
// child that shares its parent's memory.
#pragma once

#include "ftrace/control/run/settings.h"

namespace ftrace::run {

// The arguments of execveat.
struct Exec {
  int directory;
  const char* path;
  char* const* argv;
  char* const* environment;
};

// It lives for the length of the system call, so it is destroyed only if that fails.
class Handover {
 public:
  explicit Handover(const Exec& exec);
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover();

  char* const* environment() const { return environment_; }

  // The kernel has refused the environment as too large. True if that may be our doing, and then
  // environment() is the program's own again.
  bool withdraw();

 private:
  struct Room;

  void prepare();
  void release();

  const Exec& exec_;
  char* const* environment_;
  Room* room_ = nullptr;
  uint64_t untraced_at_ = 0;  // The offset of its process in the recording.
  bool has_ended_statistics_ = false;
};

}  // namespace ftrace::run
