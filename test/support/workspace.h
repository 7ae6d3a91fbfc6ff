// A temporary folder in which a test builds programs with the drivers and runs them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "test/support/process.h"

namespace ftrace::test {

// A file of the checkout, such as "examples/hello.c".
std::string source_path(std::string_view relative);
// A file that the build made, such as "bin/ftrace".
std::string built_path(std::string_view relative);

std::string read_file(const std::filesystem::path& path);

class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  const std::filesystem::path& directory() const { return directory_; }
  std::string path(std::string_view name) const { return directory_ / name; }
  std::string read(std::string_view name) const { return read_file(path(name)); }
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view contents) const;

  // These run in the folder.
  Outcome run(const Arguments& command, Launch launch = {}) const;
  Outcome shell(const std::string& command, Launch launch = {}) const;

  // Builds `source` at -O2 with the driver for its language and returns the program's path.
  // Throws the compiler's messages if that fails.
  std::string build(const std::string& source, const Arguments& flags = {},
                    std::string_view output = "program", const Launch& launch = {}) const;
  // The same with a plain compiler, which finds <ftrace.h> and does nothing more.
  std::string build_plainly(const std::string& compiler, const std::string& source,
                            const Arguments& flags, std::string_view output = "program") const;

 private:
  std::filesystem::path directory_;
};

}  // namespace ftrace::test
