#include "tool/driver/invocation.h"

#include <stdexcept>
#include <utility>

#include "tool/driver/vocabulary.h"

namespace ftrace::driver {
namespace {

// "-19" for ftrace-clang-19.
std::string version_in(const std::string& called_as, const Driver& driver) {
  const std::string name = std::filesystem::path(called_as).filename();
  const std::string stem = driver.name + std::string("-");
  const bool has_one = name.starts_with(stem) && name.size() > stem.size() &&
                       name.find_first_not_of("0123456789.", stem.size()) == std::string::npos;
  return has_one ? name.substr(stem.size() - 1) : "";
}

bool is_launcher(const std::filesystem::path& program) {
  return is_one_of(program.filename().native(), {"ccache", "sccache", "distcc", "icecc"});
}

}  // namespace

Invocation parse_invocation(const Driver& driver, const Words& command) {
  Invocation invocation = {driver, driver.compiler};
  if (command.empty()) return invocation;
  invocation.default_compiler += version_in(command.front(), driver);
  auto word = command.begin() + 1;
  for (; word != command.end(); ++word) {
    const std::string value = word->substr(word->find('=') + 1);
    if (word->starts_with("--launcher=")) {
      invocation.launcher.push_back(value);
    } else if (word->starts_with("--compiler=")) {
      invocation.compiler = value;
    } else if (*word == "--compiler") {
      if (++word == command.end()) throw std::runtime_error("--compiler needs a program");
      invocation.compiler = *word;
      // CMake takes CC='ccache gcc' for the compiler ccache, with gcc as its first argument.
      if (is_launcher(*word) && word + 1 != command.end() && !word[1].starts_with('-'))
        invocation.launcher.push_back(std::exchange(invocation.compiler, *++word));
    } else if (word->starts_with("--libc=")) {
      invocation.arguments.push_back(*word);
    } else {
      break;
    }
  }
  invocation.arguments.insert(invocation.arguments.end(), word, command.end());
  return invocation;
}

}  // namespace ftrace::driver
