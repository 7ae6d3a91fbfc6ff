#include "tool/driver/installation.h"

#include <stdexcept>

#include "tool/system/programs.h"

namespace ftrace::driver {

std::string Installation::required(const std::string& name) const {
  std::string file = path(name);
  if (!std::filesystem::exists(file)) {
    throw std::runtime_error(file + " is missing; bin/ and lib/ftrace/ must stay side by side");
  }
  return file;
}

const Driver* Installation::driver_at(const std::string& program) const {
  if (program.empty()) return nullptr;
  const Words programs = system::find_programs(program);
  if (programs.empty()) return nullptr;
  const std::filesystem::path real = system::real_path(programs.front());
  for (const Driver& driver : kDrivers) {
    if (real == root_ / "bin" / driver.name) return &driver;
  }
  return nullptr;
}

bool Installation::is_runtime_object(const std::string& argument) const {
  return argument.ends_with(".o") && argument.find("/ftrace/") != std::string::npos &&
         system::real_path(argument).parent_path() == root_ / "lib/ftrace";
}

}  // namespace ftrace::driver
