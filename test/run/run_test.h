// A fixture that has the tools on its PATH, and programs/starter.c built in several ways.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "test/support/call_log.h"
#include "test/support/report.h"
#include "test/support/workspace.h"

namespace ftrace::test {

class Run : public testing::Test, protected Workspace {
 protected:
  // Runs a bash command line in the folder.
  Outcome type(const std::string& command) const {
    return shell(command,
                 {.environment = {"PATH=" + built_path("bin") + ":" + getenv("PATH"),
                                  "XDG_CACHE_HOME=" + shared().path("cache"), "DEBUGINFOD_URLS="}});
  }

  // Its stdout. Throws if it fails.
  std::string succeed(const std::string& command) const {
    const Outcome outcome = type(command);
    if (outcome.exit_code != 0) throw std::runtime_error(command + ": " + outcome.err);
    return outcome.out;
  }

  // Puts starter.c here under this name. All the tests share one build for each name.
  void provide(const std::string& name, const std::string& compiler) const {
    const std::string built = shared().path(name);
    if (!std::filesystem::exists(built)) {
      succeed(compiler + " -O2 -I '" + source_path("") + "' '" +
              source_path("test/run/programs/starter.c") + "' -o '" + built + "'");
    }
    std::filesystem::create_symlink(built, path(name));
  }
  void provide_plain() const { provide("plain", "gcc"); }
  void provide_rebuilt() const { provide("rebuilt", "ftrace-cc"); }

 private:
  static const Workspace& shared() {
    static const Workspace workspace;
    return workspace;
  }
};

}  // namespace ftrace::test
