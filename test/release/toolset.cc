#include "test/release/toolset.h"

#include <sstream>
#include <stdexcept>

namespace ftrace::test {
namespace {

std::filesystem::path folder_of(const Release& release) {
  return built_path("releases/" + release.commit);
}

}  // namespace

Toolset todays_tools() { return {built_path("")}; }

bool Release::is_built() const { return exists(folder_of(*this) / "installed.stamp"); }

Toolset Release::tools() const { return {folder_of(*this) / "installed"}; }

std::string Release::source_path(const std::string& relative) const {
  return folder_of(*this) / "source" / relative;
}

std::string Release::reason_to_skip() const {
  return "release " + commit +
         " is not built, because this checkout's history lacks it. In a shallow clone, run: "
         "git fetch --unshallow";
}

void PrintTo(const Release& release, std::ostream* out) { *out << release.commit; }

std::vector<Release> releases() {
  std::vector<Release> all;
  std::istringstream list(read_file(source_path("test/release/releases.txt")));
  for (std::string commit; list >> commit;) all.push_back({commit});
  return all;
}

std::string fixture(const std::string& name) {
  return source_path("test/release/programs/" + name);
}

void BesideRelease::SetUp() {
  if (!GetParam().is_built()) GTEST_SKIP() << GetParam().reason_to_skip();
}

Outcome BesideRelease::succeed(const Arguments& command, const Launch& launch) const {
  Outcome outcome = run(command, launch);
  if (outcome.exit_code == 0) return outcome;
  throw std::runtime_error(testing::PrintToString(command) + " failed, with signal " +
                           std::to_string(outcome.signal) + ":\n" + outcome.err);
}

void BesideRelease::compile(const Toolset& tools, const Arguments& arguments,
                            const Launch& launch) const {
  EXPECT_EQ(succeed(Arguments{tools.program("ftrace-cc"), "-O2"} + arguments, launch).err, "");
}

CallLog BesideRelease::read_with(const Toolset& tools, const std::string& file) const {
  const Outcome outcome = succeed({tools.program("ftrace"), "log", file});
  EXPECT_EQ(outcome.err, "");
  return CallLog(outcome.out);
}

std::string work_in(const CallLog& log) {
  return log
      .only({"work", "load", "parse", "token", "forward", "attempt", "give_up", "serve", "handle",
             "nap"})
      .tree();
}

}  // namespace ftrace::test
