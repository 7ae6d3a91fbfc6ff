// Where the drivers' files are. A build folder and an installed tree have the same layout, and
// everything is found from the driver's own real path, so either may be moved.
#pragma once

#include <filesystem>
#include <string>

#include "tool/driver/invocation.h"

namespace ftrace::driver {

class Installation {
 public:
  // `driver` is the real path of ROOT/bin/ftrace-cc or a sibling.
  explicit Installation(const std::filesystem::path& driver)
      : root_(driver.parent_path().parent_path()) {}

  // ROOT/lib/ftrace/`name`.
  std::string path(const std::string& name) const { return root_ / "lib/ftrace" / name; }

  // The same, for a file without which the command cannot work. Throws if it is missing.
  std::string required(const std::string& name) const;

  // The driver that `program` leads to, as a path or a name on PATH, or null.
  const Driver* driver_at(const std::string& program) const;

  // Whether `argument` names one of the objects that the drivers link.
  bool is_runtime_object(const std::string& argument) const;

 private:
  std::filesystem::path root_;
};

}  // namespace ftrace::driver
