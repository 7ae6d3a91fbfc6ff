// What the tests of `ftrace attach` share: a program to attach to, and ways to run the tool on it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <sstream>
#include <thread>

#include "test/support/workspace.h"

namespace ftrace::test {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

inline bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(1ms)) {
    if (holds()) return true;
  }
  return false;
}

// Empty if there is no such file.
inline std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

class Attach : public testing::Test {
 protected:
  static const Workspace& shared() {
    static const Workspace workspace;
    return workspace;
  }

  // build_plain and build compile each fixture once for all tests. build_plain does not use the
  // drivers.
  static std::string build_plain(const std::string& fixture, const std::string& flag = "-pie") {
    static std::map<std::pair<std::string, std::string>, std::string> built;
    std::string& path = built[{fixture, flag}];
    if (path.empty()) {
      path = shared().path("plain" + std::to_string(built.size()));
      const Outcome outcome = run({"gcc", "-O2", "-pthread", "-I", built_path("include"), flag,
                                   source_path("test/attach/" + fixture), "-o", path});
      EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    }
    return path;
  }

  static std::string build(const std::string& fixture, const Arguments& flags = {}) {
    static std::map<std::pair<std::string, Arguments>, std::string> built;
    std::string& path = built[{fixture, flags}];
    if (path.empty()) {
      path = shared().build(source_path("test/attach/" + fixture), flags,
                            "program" + std::to_string(built.size()));
    }
    return path;
  }

  // For a test that changes the file.
  std::string copy_of(const std::string& program) const {
    std::filesystem::copy_file(program, workspace_.path("copy"));
    return workspace_.path("copy");
  }

  void start(const Arguments& command) {
    std::filesystem::remove(workspace_.path("go"));
    program_.emplace(command, launch_);
    ASSERT_TRUE(program_->await_output("ready"));
    original_code_ = code();
  }

  pid_t pid() const { return program_->pid(); }

  std::string proc_path(const std::string& name) const {
    return "/proc/" + std::to_string(pid()) + "/" + name;
  }
  std::string proc(const std::string& name) const { return contents_of(proc_path(name)); }

  // The executable parts of the program's files, as they are in its memory.
  std::string code() const { return code(pid()); }
  static std::string code(pid_t process) {
    // The oldest thread that is alive. The main one may have ended, and a young one may be about
    // to.
    std::string thread;
    for (const auto& each :
         std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/task")) {
      thread = each.path();
      if (!contents_of(thread + "/maps").empty()) break;
    }
    std::ifstream memory(thread + "/mem");
    std::ifstream mappings(thread + "/maps");
    std::string bytes;
    for (std::string line; std::getline(mappings, line);) {
      if (line.find(" r-xp ") == line.npos || line.find('/') == line.npos) continue;
      const uint64_t start = std::stoull(line, nullptr, 16);
      std::string piece(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - start, '\0');
      EXPECT_TRUE(memory.seekg(start).read(piece.data(), piece.size())) << line;
      bytes += piece;
    }
    EXPECT_FALSE(bytes.empty()) << thread;
    return bytes;
  }

  bool is_patched() const { return code() != original_code_; }

  bool reaches_state(char state) const {
    return eventually([&] { return proc("stat").find({')', ' ', state}) != std::string::npos; });
  }

  Arguments command(const Arguments& flags) const {
    Arguments words = {built_path("bin/ftrace"), "attach", std::to_string(pid())};
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }

  // A bash script in which "$@" is the tool.
  Arguments script(const std::string& text, const Arguments& flags) const {
    Arguments words = command(flags);
    words.insert(words.begin(), {"bash", "-c", text, "bash"});
    return words;
  }

  Outcome attach(const Arguments& flags) const { return run(command(flags), launch_); }

  // Starts the tool, and returns once it has attached. Its stderr goes to its stdout, where
  // await_output can see it.
  std::unique_ptr<Process> attach_until_told(const Arguments& flags = {}) const {
    auto tool = std::make_unique<Process>(script("exec \"$@\" 2>&1", flags), launch_);
    EXPECT_TRUE(tool->await_output("attached to process"));
    return tool;
  }

  // The child that does the tool's work, or 0 if the tool has ended or the kernel lists none.
  static pid_t helper_of(const Process& tool) {
    const std::string folder =
        "/proc/" + std::to_string(tool.pid()) + "/task/" + std::to_string(tool.pid());
    std::string ids;
    eventually([&] {
      ids = contents_of(folder + "/children");
      return !ids.empty() || contents_of(folder + "/stat").find(") Z") != std::string::npos ||
             !std::filesystem::exists(folder + "/children");
    });
    return atoi(ids.c_str());
  }

  // For ticker.c: returns when a whole tick has begun and ended since the call.
  void await_tick() const {
    for (int i = 0; i < 2; i++) {
      const std::string request = workspace_.write("tell", "");
      ASSERT_TRUE(eventually([&] { return !std::filesystem::exists(request); }));
    }
  }

  // What the tool prints if it is attached for a tick and then gets Ctrl-C.
  std::string trace_a_tick(const Arguments& flags = {}) const {
    const auto tool = attach_until_told(flags);
    await_tick();
    kill(tool->pid(), SIGINT);
    const Outcome outcome = tool->wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
    return outcome.out;
  }

  bool is_free_to_attach() const {
    return eventually([&] { return attach({"--for=1ms"}).exit_code == 0; });
  }

  void expect_clean_end() {
    EXPECT_FALSE(is_patched());
    workspace_.write("go", "");
    const Outcome outcome = program_->wait();
    EXPECT_EQ(outcome.exit_code, 0) << "signal " << outcome.signal;
    EXPECT_EQ(outcome.err, "");
  }

  Workspace workspace_;
  const Launch launch_ = {
      .directory = workspace_.directory(),
      .environment = {"XDG_CACHE_HOME=" + shared().path("cache"), "DEBUGINFOD_URLS="},
      .timeout_seconds = 120};
  std::optional<Process> program_;
  std::string original_code_;
};

}  // namespace ftrace::test
