// `ftrace run`. The tool becomes the program, so that the program has its process id, descriptors,
// signals and exit status.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ftrace::run {

struct Request {
  std::vector<std::string> flags;
  std::vector<std::string> command;
};

inline constexpr char kKeepTogether[] = "; bin/ and lib/ftrace/ must stay side by side";

// A line on stderr, as the whole tool would write it.
void say(std::string_view message);

// It returns only if the program has not been started, and then gives the exit status.
int become(const Request& request);

}  // namespace ftrace::run
