// The wrapper for mold under --gc-sections. A compiler finds it through the drivers' -B option.
// table_names.h says why it is needed.

#include <unistd.h>

#include <cstdio>
#include <exception>
#include <stdexcept>

#include "tool/linker/input_copies.h"
#include "tool/linker/table_names.h"
#include "tool/system/files.h"
#include "tool/system/programs.h"

namespace ftrace::linker {
namespace {

using system::Words;

// The last value of the option, which has one dash here and may have two there.
std::string value_of(const Words& arguments, const std::string& option) {
  std::string value;
  for (size_t i = 0; i < arguments.size(); i++) {
    const std::string word = arguments[i].substr(arguments[i].starts_with("--") ? 1 : 0);
    if (word == option && i + 1 < arguments.size()) value = arguments[++i];
    if (word.starts_with(option + "=")) value = word.substr(option.size() + 1);
  }
  return value;
}

// Returns the linker's status, or nothing if the link must be made from the inputs as they are.
std::optional<int> link_copies(const std::string& mold, const Words& arguments) {
  InputCopies copies;
  Words words = copies.substitute(arguments);
  words.emplace_back("--start-stop");
  const int messages = system::memory_file("");
  const system::Finished finished =
      system::run({mold, "@" + copies.write_arguments(words, mold)}, messages);
  const std::string output = value_of(arguments, "-o");
  if (finished.status == 0 && !restore_table_names(output.empty() ? "a.out" : output))
    return std::nullopt;

  for (const char* option : {"-dependency-file", "-Map"}) {
    const std::string file = value_of(arguments, option);
    if (std::error_code error; std::filesystem::is_regular_file(file, error))
      system::write_file(file, copies.with_original_names(system::read_file(file)));
  }
  system::write_all(STDOUT_FILENO, copies.with_original_names(finished.output),
                    "the standard output");
  system::write_all(
      STDERR_FILENO,
      copies.with_original_names(system::read_file(system::descriptor_path(messages))),
      "the standard error");
  return finished.status;
}

[[noreturn]] void run(Words command) {
  command.at(0) = system::environment(kLinkerVariable);
  if (command[0].empty()) throw std::runtime_error("it is only for the drivers to run");
  const Words arguments = system::expand_response_files({command.begin() + 1, command.end()});
  if (const std::optional<int> status = link_copies(command[0], arguments))
    system::exit_as(*status);
  system::become(command);
}

}  // namespace
}  // namespace ftrace::linker

int main(int argc, char** argv) {
  try {
    ftrace::linker::run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ftrace's linker wrapper: error: %s\n", error.what());
    return 1;
  }
}
