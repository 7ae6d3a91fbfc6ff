// `ftrace plan-values`.

#include <unistd.h>

#include <memory>

#include "tool/commands/commands.h"
#include "tool/planner/cache.h"
#include "tool/planner/refusal.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/program/source_place.h"
#include "tool/system/files.h"
#include "tool/values/plan.h"

namespace ftrace::commands {
namespace {

int answer_runtime(const std::string& path) try {
  if (lseek(STDOUT_FILENO, 0, SEEK_SET) != 0 || isatty(STDOUT_FILENO) != 0)
    throw UsageError("this command is for the runtime, which gives it a request in a file");
  const std::string request = system::read_all(STDOUT_FILENO, "the request");
  planner::ModuleFile file(system::Descriptor(STDIN_FILENO), path);
  const values::Plan plan =
      values::make_plan(values::read_request(request), file, reader::file_name(path));
  if (ftruncate(STDOUT_FILENO, 0) != 0 || lseek(STDOUT_FILENO, 0, SEEK_SET) != 0)
    reader::throw_errno("cannot write the plan");
  system::write_all(STDOUT_FILENO, plan.bytes, "the plan");
  if (plan.is_lasting) {
    planner::Cache(planner::Cache::default_folder())
        .add_values(value_plan::cache_key(file.status(), planner::may_ask_debuginfod(), request),
                    plan.bytes);
  }
  return kExitSuccess;
} catch (const planner::Refusal& refusal) {
  throw reader::Error(std::string("the file ") + refusal.what());
}

}  // namespace

Command plan_values_command() {
  Command command = {
      value_plan::kCommand, "For the runtime: work out where arguments and results lie",
      "  ftrace plan-values ./server <./server 1<>request",
      "It reads the binary from stdin, and replaces the request in stdout with its plan."};
  const auto path = std::make_shared<std::string>();
  command.add_text("BINARY", "", *path, "Where the binary is, for finding its debug file")
      .required = true;
  command.run = [path] { return answer_runtime(*path); };
  return command;
}

}  // namespace ftrace::commands
