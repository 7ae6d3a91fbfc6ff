// Traces a running program for a while, and leaves it as it was.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ftrace::attach {

struct Order {
  pid_t pid = 0;
  std::optional<uint64_t> duration_ns;  // until a signal, if empty
  bool follows_forks = false;
  std::vector<std::string> flags;  // the runtime's
};

// Returns the exit status, or throws what went wrong.
int run(const Order& order);

}  // namespace ftrace::attach
