#include "test/runtime/traced.h"

#include <map>
#include <sstream>
#include <stdexcept>

namespace ftrace::test {
namespace {

std::string program_source(const std::string& name) {
  return source_path(name.starts_with("test/") ? name : "test/runtime/programs/" + name);
}

// Runs a compiler once for each command, and returns its output's path.
std::string compile(Arguments command, const Arguments& flags, const std::string& input,
                    const Arguments& environment) {
  static const Workspace space;
  static std::map<std::pair<Arguments, Arguments>, std::string> outputs;
  command.insert(command.end(),
                 {"-O2", "-pthread", "-D_GNU_SOURCE", "-iquote", source_path(""), input});
  command.insert(command.end(), flags.begin(), flags.end());
  const auto key = std::pair(command, environment);
  if (outputs.contains(key)) return outputs[key];
  const std::string output = space.path(std::filesystem::path(input).stem().string() + "-" +
                                        std::to_string(outputs.size()));
  command.insert(command.end(), {"-o", output});
  const Outcome outcome = space.run(command, {.environment = environment});
  if (outcome.exit_code != 0)
    throw std::runtime_error("cannot build " + input + ":\n" + outcome.err);
  return outputs[key] = output;
}

}  // namespace

std::string built(const std::string& source, const Arguments& flags, const Arguments& environment) {
  const char* driver = source.ends_with(".c") ? "bin/ftrace-cc" : "bin/ftrace-c++";
  return compile({built_path(driver)}, flags, program_source(source), environment);
}

std::string built_plainly(const std::string& compiler, const std::string& source,
                          const Arguments& flags) {
  return compile({compiler, "-I", built_path("include")}, flags, program_source(source), {});
}

std::string built_by_plain_recipe(const std::string& source, const Arguments& flags) {
  Arguments recipe = {"-c", "-fno-pie", "-pg", "-mfentry", "-mnop-mcount"};
  recipe.insert(recipe.end(), flags.begin(), flags.end());
  return compile({built_path("bin/ftrace-cc")}, {"-no-pie"}, built_plainly("gcc", source, recipe),
                 {});
}

Arguments refusing(long number, int argument, int value, int error, const Arguments& command) {
  Arguments whole = {built_plainly("gcc", "refuse.c"), std::to_string(number),
                     std::to_string(argument), std::to_string(value), std::to_string(error)};
  whole.insert(whole.end(), command.begin(), command.end());
  return whole;
}

Launch with_variable(const std::string& flags) { return {.environment = {"FTRACE=" + flags}}; }

long peak_kib_of(const Process& process) {
  const std::string status = read_file("/proc/" + std::to_string(process.pid()) + "/status");
  return std::stol(status.substr(status.find("VmHWM:") + 6));
}

std::string Traced::tool(const Arguments& arguments) const {
  Arguments command = {built_path("bin/ftrace")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return succeed(command).out;
}

CallLog Traced::recorded(const std::string& file) const { return CallLog(tool({"log", file})); }

std::string Traced::info(const std::string& field, const std::string& file) const {
  std::istringstream lines(tool({"info", file}));
  for (std::string name, value; lines >> name && std::getline(lines >> std::ws, value);) {
    if (name == field + ":") return value;
  }
  throw std::runtime_error("ftrace info gives no " + field);
}

Outcome Traced::succeed(const Arguments& command, const Launch& launch) const {
  Outcome outcome = run(command, launch);
  EXPECT_EQ(outcome.exit_code, 0) << testing::PrintToString(command) << ": signal "
                                  << outcome.signal << "\n"
                                  << outcome.err.substr(0, 2000);
  return outcome;
}

std::string OnEachLibc::program(const std::string& source) {
  source_ = source;
  return GetParam() == "-pie" ? built(source) : built(source, {GetParam()});
}

CallLog OnEachLibc::own(const CallLog& log) const {
  if (!is_mini()) return log;
  std::set<std::string> names = {"main"};
  std::istringstream lines(read_file(program_source(source_)));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("SEEN ")) continue;
    line.resize(line.find('('));
    names.insert(line.substr(line.rfind(' ') + 1));
  }
  return log.only(names);
}

std::string libc_name(const testing::TestParamInfo<std::string>& parameter) {
  return parameter.param == "-pie" ? "dynamic" : parameter.param == "-static" ? "static" : "mini";
}

}  // namespace ftrace::test
