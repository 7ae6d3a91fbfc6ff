// bin/ftrace. The whole tool takes some 10 ms to load its libraries, which would delay the program
// of `ftrace run`. So this one, which needs only the libc, runs that program, and execs the whole
// tool for anything else, mistakes included.

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "tool/run/flags.h"
#include "tool/run/run.h"
#include "tool/system/places.h"

namespace ftrace::run {
namespace {

std::optional<Request> parse(const std::vector<std::string>& words) {
  if (words.size() < 2 || words[1] != "run") return std::nullopt;
  const auto flags_end = std::find_if_not(words.begin() + 2, words.end(), is_tracing_flag);
  const bool has_dashes = flags_end != words.end() && *flags_end == "--";
  const auto program = flags_end + (has_dashes ? 1 : 0);
  if (program == words.end() || (!has_dashes && program->starts_with('-'))) return std::nullopt;
  return Request{{words.begin() + 2, flags_end}, {program, words.end()}};
}

}  // namespace
}  // namespace ftrace::run

int main(int argc, char** argv) {
  using namespace ftrace;
  try {
    if (const auto request = run::parse({argv, argv + argc})) return run::become(*request);
    const std::string tool = system::tool_folder() / system::kWholeTool;
    execv(tool.c_str(), argv);
    const std::string cause = strerror(errno);
    run::say("cannot run " + tool + ": " + cause + run::kKeepTogether);
  } catch (const std::exception& error) {
    run::say(error.what());
  }
  return 1;
}
