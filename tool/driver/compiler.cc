#include "tool/driver/compiler.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <stdexcept>

namespace ftrace::driver {
namespace {

constexpr char kDepthVariable[] = "FTRACE_DRIVER_DEPTH";

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

// The different programs that `name` could mean, other than the drivers.
Words find_other_programs(const std::string& name, const Installation& installation) {
  Words programs = system::find_programs(name);
  std::set<std::filesystem::path> seen;
  std::erase_if(programs, [&](const std::string& path) {
    return installation.driver_at(path) != nullptr || !seen.insert(system::real_path(path)).second;
  });
  return programs;
}

// A script or a launcher named gcc may lead back to a driver. Each time that happens, the next one
// on PATH is tried, which must come to an end.
std::string default_compiler(const std::string& name, const Installation& installation,
                             size_t drivers_above) {
  const Words programs = find_other_programs(name, installation);
  if (programs.empty()) throw std::runtime_error("cannot find " + name + " on PATH");
  const size_t failed = drivers_above == 0 ? 0 : drivers_above - 1;
  if (failed >= programs.size()) {
    throw std::runtime_error("every " + name + " on PATH leads back to this driver");
  }
  return programs[failed];
}

}  // namespace

int enter_driver() {
  const int above = std::clamp(std::atoi(system::environment(kDepthVariable).c_str()), 0, 1000);
  setenv(kDepthVariable, std::to_string(above + 1).c_str(), 1);
  return above;
}

Compiler find_compiler(const Invocation& invocation, const Installation& installation,
                       int drivers_above) {
  const char* variable = invocation.driver.variable;
  const bool asks_variable = invocation.compiler.empty() && variable != nullptr;
  const std::string source = asks_variable ? variable : "--compiler";
  const std::string choice = !asks_variable       ? invocation.compiler
                             : drivers_above == 0 ? system::environment(variable)
                                                  : "";
  const Words words = system::is_program(choice) ? Words{choice} : system::split_words(choice);
  const auto options =
      std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); });
  Compiler compiler{invocation.driver.language, {words.begin(), options}, {options, words.end()}};

  const Words others = compiler.command.empty()
                           ? Words{}
                           : find_other_programs(compiler.command.front(), installation);
  if (!others.empty()) {
    compiler.command.front() = others.front();
  } else if (compiler.command.empty() || !system::find_programs(words.front()).empty()) {
    compiler.command = {default_compiler(invocation.default_compiler, installation, drivers_above)};
  } else {
    throw std::runtime_error("cannot find \"" + words.front() + "\", which " + source + " names");
  }
  if (invocation.launcher.empty()) return compiler;
  const Words launchers = system::find_programs(invocation.launcher.front());
  if (launchers.empty())
    throw std::runtime_error("cannot find the launcher \"" + invocation.launcher.front() + "\"");
  compiler.command.insert(compiler.command.begin(), invocation.launcher.begin(),
                          invocation.launcher.end());
  compiler.command.front() = launchers.front();
  return compiler;
}

Family identify(const Compiler& compiler) {
  // The name nearly always tells, which saves a process.
  const Words programs = system::find_programs(compiler.command.back());
  if (!programs.empty()) {
    const std::string name = system::real_path(programs.front()).filename();
    if (contains(name, "clang")) return Family::kClang;
    if (contains(name, "gcc") || contains(name, "g++")) return Family::kGcc;
  }
  Words question = compiler.command;
  question.emplace_back("--version");
  return contains(system::run(question).output, "clang version") ? Family::kClang : Family::kGcc;
}

}  // namespace ftrace::driver
