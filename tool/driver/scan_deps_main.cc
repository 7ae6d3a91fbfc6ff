// ftrace-clang-scan-deps. CMake takes the "ftrace-" of the drivers' names for a cross-compiler's
// prefix, and looks for the scanner of C++20 modules under no other name. The scanner never runs
// the command that it is given, so a driver there is replaced by what that driver would run.

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "tool/driver/compile_options.h"
#include "tool/driver/mini_libc.h"

namespace ftrace::driver {
namespace {

namespace fs = std::filesystem;

// The scanner reads the sources as its own release of clang would, so it must be the compiler's.
std::string scanner_for(const std::string& clang) {
  const Words programs = system::find_programs(clang);
  if (programs.empty()) throw std::runtime_error("cannot find " + clang);
  fs::path scanner = system::real_path(programs.front()).parent_path() / "clang-scan-deps";
  if (system::is_program(scanner)) return scanner;
  // That is PREFIX/lib/clang/VERSION.
  const std::string resources = system::run({programs.front(), "-print-resource-dir"}).output;
  scanner = fs::path(resources.substr(0, resources.find('\n'))) / "../../../bin/clang-scan-deps";
  if (system::is_program(scanner)) return scanner;
  throw std::runtime_error("cannot find the clang-scan-deps that belongs to " + programs.front());
}

Words preprocessor_command(const Installation& installation, const Invocation& invocation) {
  const Compiler compiler = find_compiler(invocation, installation, 0);
  Words arguments = compiler.options;
  system::append(arguments, invocation.arguments);
  const Job job = {installation, compiler, Family::kClang, parse_request(arguments)};
  Additions additions;
  add_preprocessor_options(job, additions);
  if (job.request.libc == Libc::kMini) add_mini_libc_headers(job, additions);
  const Words programs = system::find_programs(compiler.command.back());
  Words command = {programs.empty() ? compiler.command.back() : programs.front()};
  system::append(command, additions.before);
  system::append(command, job.request.arguments);
  system::append(command, additions.after);
  return command;
}

[[noreturn]] void run(Words words) {
  const Installation installation(system::own_path());
  const auto dashes = std::ranges::find(words, "--");
  Words command(dashes != words.end() ? dashes + 1 : dashes, words.end());
  words.resize(words.size() - command.size());
  if (const Driver* driver = command.empty() ? nullptr : installation.driver_at(command.front()))
    command = preprocessor_command(installation, parse_invocation(*driver, command));
  words.at(0) = scanner_for(command.empty() ? "clang++" : command.front());
  system::append(words, command);
  system::become(words);
}

}  // namespace
}  // namespace ftrace::driver

int main(int argc, char** argv) {
  try {
    ftrace::driver::run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ftrace-clang-scan-deps: error: %s\n", error.what());
    return 1;
  }
}
