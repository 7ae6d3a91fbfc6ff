// `ftrace run`. The tool becomes the program, so that the program has its process id, descriptors,
// signals and exit status.
#pragma once

#include <string>
#include <vector>

namespace ftrace::run {

struct Request {
  std::vector<std::string> flags;
  std::vector<std::string> command;
};

// It returns only if the program has not been started, and then gives the exit status.
int become(const Request& request);

}  // namespace ftrace::run
