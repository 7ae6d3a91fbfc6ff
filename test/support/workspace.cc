#include "test/support/workspace.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace ftrace::test {

namespace fs = std::filesystem;

std::string source_path(std::string_view relative) {
  return fs::path(FTRACE_SOURCE_DIR) / relative;
}

std::string built_path(std::string_view relative) { return fs::path(FTRACE_BUILD_DIR) / relative; }

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

Workspace::Workspace() {
  std::string pattern = fs::temp_directory_path() / "ftrace-test-XXXXXX";
  if (!mkdtemp(pattern.data())) throw std::system_error(errno, std::generic_category(), pattern);
  directory_ = pattern;
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(directory_, ignored);
}

std::string Workspace::write(std::string_view name, std::string_view contents) const {
  const fs::path file = path(name);
  fs::create_directories(file.parent_path());
  if (!std::ofstream(file, std::ios::binary).write(contents.data(), contents.size())) {
    throw std::runtime_error("cannot write " + file.string());
  }
  return file;
}

Outcome Workspace::run(const Arguments& command, Launch launch) const {
  if (launch.directory.empty()) launch.directory = directory_;
  return test::run(command, launch);
}

Outcome Workspace::shell(const std::string& command, Launch launch) const {
  return run({"bash", "-c", command}, std::move(launch));
}

namespace {

// The source is the last word of `command`.
std::string compile(const Workspace& space, const Arguments& command, const Arguments& flags,
                    std::string_view output, const Launch& launch) {
  const Outcome outcome = space.run(command + Arguments{"-o", space.path(output)} + flags, launch);
  if (outcome.exit_code != 0) {
    throw std::runtime_error("cannot build " + command.back() + ":\n" + outcome.err);
  }
  return space.path(output);
}

}  // namespace

std::string Workspace::build(const std::string& source, const Arguments& flags,
                             std::string_view output, const Launch& launch) const {
  const char* driver = source.ends_with(".c") ? "bin/ftrace-cc" : "bin/ftrace-c++";
  return compile(*this, {built_path(driver), "-O2", source}, flags, output, launch);
}

std::string Workspace::build_plainly(const std::string& compiler, const std::string& source,
                                     const Arguments& flags, std::string_view output) const {
  return compile(*this, {compiler, "-O2", source}, Arguments{"-I", built_path("include")} + flags,
                 output, {});
}

}  // namespace ftrace::test
