// A workspace in which programs are built by plain compilers, planned, and run with their plans.
#pragma once

#include <map>
#include <string>

#include "ftrace/abi/sled_table.h"
#include "test/support/workspace.h"

namespace ftrace::test {

// Runs the command, which must succeed, with the built `ftrace` on the path and a cache of its own.
// Returns its standard output.
std::string succeed(const Workspace& workspace, const std::string& command);
Outcome attempt(const Workspace& workspace, const std::string& command);

std::string planner_program(const std::string& name);

class Planning : public Workspace {
 public:
  // The runs of each kind of sled.
  using Counts = std::map<SledKind, uint64_t>;

  // Writes NAME.plan for the module at this path.
  void plan(const std::string& module) const;
  // With each plan that has been written applied to its module.
  Outcome run_planned(const Arguments& command, const Arguments& variables = {}) const;

  // By the address of the unit.
  std::map<uint64_t, Counts> counts(const std::string& module) const;
  // By its name in `symbols`.
  std::map<std::string, Counts> named_counts(const std::string& module,
                                             const std::string& symbols) const;
  // "full", or "entry: REASON", or "no: REASON", by name.
  std::map<std::string, std::string> functions(const std::string& module) const;
};

}  // namespace ftrace::test
