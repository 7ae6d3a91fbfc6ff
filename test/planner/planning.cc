#include "test/planner/planning.h"

#include <sstream>
#include <stdexcept>

#include "ftrace/abi/plan.h"

namespace ftrace::test {

Outcome attempt(const Workspace& workspace, const std::string& command) {
  return workspace.shell("set -e -o pipefail; unset DEBUGINFOD_URLS; PATH='" + built_path("bin") +
                             "':$PATH; " + command,
                         {.environment = {"XDG_CACHE_HOME=" + workspace.path("cache")}});
}

std::string succeed(const Workspace& workspace, const std::string& command) {
  const Outcome outcome = attempt(workspace, command);
  if (outcome.exit_code != 0) throw std::runtime_error(command + ":\n" + outcome.err);
  return outcome.out;
}

std::string planner_program(const std::string& name) {
  return source_path("test/planner/programs/" + name);
}

void Planning::plan(const std::string& module) const {
  succeed(*this, "ftrace plan --cache '' --format-version=" + std::to_string(plan::kVersion) + " " +
                     module + " <" + module + " >$(basename " + module + ").plan");
}

Outcome Planning::run_planned(const Arguments& command, const Arguments& variables) const {
  return run(
      command,
      {.environment = variables + Arguments{"LD_PRELOAD=" + built_path("test/plan_applier.so"),
                                            "PLANS=" + directory().string(), "PLANS_UNWIND=1"}});
}

std::map<uint64_t, Planning::Counts> Planning::counts(const std::string& module) const {
  std::map<uint64_t, Counts> all;
  std::istringstream lines(read(module + ".counts"));
  uint64_t unit = 0;
  uint32_t kind = 0;
  int64_t detail = 0;
  for (uint64_t count = 0; lines >> unit >> kind >> detail >> count;)
    all[unit][static_cast<SledKind>(kind)] += count;
  return all;
}

std::map<std::string, Planning::Counts> Planning::named_counts(const std::string& module,
                                                               const std::string& symbols) const {
  const std::map<uint64_t, Counts> all = counts(module);
  std::map<std::string, Counts> named;
  std::istringstream lines(succeed(*this, "nm --defined-only -C " + symbols));
  std::string name;
  char type = 0;
  for (uint64_t address = 0;
       lines >> std::hex >> address >> type && getline(lines >> std::ws, name);) {
    if (const auto found = all.find(address); found != all.end())
      named[name.substr(0, name.find_first_of("(."))] = found->second;
  }
  return named;
}

std::map<std::string, std::string> Planning::functions(const std::string& module) const {
  std::istringstream lines(succeed(
      *this,
      "ftrace functions --format=json " + module +
          R"( | jq -r '.[] | .function, .traced + (if .reason then ": " + .reason else "" end)')"));
  std::map<std::string, std::string> all;
  for (std::string name; getline(lines, name);) getline(lines, all[name]);
  return all;
}

}  // namespace ftrace::test
