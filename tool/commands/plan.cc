// `ftrace plan`.

#include "ftrace/abi/plan.h"

#include <fmt/format.h>

#include <memory>

#include "tool/commands/commands.h"
#include "tool/planner/plan_file.h"
#include "tool/planner/request.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/output.h"
#include "tool/reader/io/text.h"
#include "tool/system/files.h"

namespace ftrace::commands {
namespace {

struct Order {
  std::string path;
  std::string cache = planner::Cache::default_folder();
  uint64_t version = 0;
  planner::Wishes wishes;
};

int answer_runtime(const Order& order) {
  if (order.version != plan::kVersion) {
    throw reader::Error(
        fmt::format("this tool writes plans of version {}, not {}", plan::kVersion, order.version));
  }
  planner::ModuleFile file(system::Descriptor(STDIN_FILENO), order.path);
  system::write_all(STDOUT_FILENO, plan_of(file, planner::Cache(order.cache), order.wishes),
                    "the plan");
  return kExitSuccess;
}

int plan_ahead(const Order& order) {
  planner::ModuleFile file(order.path);
  const std::string plan = plan_of(file, planner::Cache(order.cache));
  const auto header = load<plan::Header>(&plan[plan::kHeaderOffset]);
  if (header.refusal.count != 0)
    throw reader::Error(order.path + " " +
                        plan.substr(header.refusal.offset, header.refusal.count));
  size_t functions = 0;
  for (const plan::Unit& unit : planner::records_in<plan::Unit>(std::string_view(plan).substr(
           header.units.offset, header.units.count * sizeof(plan::Unit)))) {
    if ((unit.flags & plan::Unit::kHasEntry) != 0) functions++;
  }
  reader::Output out("-");
  out.print("{}: {} of {}, and {} of {}\n", reader::printable(order.path), functions,
            reader::counted(functions + header.missed_functions, "function"), header.system_calls,
            reader::counted(header.system_calls + header.missed_system_calls, "system call"));
  out.finish();
  return kExitSuccess;
}

}  // namespace

Command plan_command() {
  Command command = {
      plan::kCommand, "Work out ahead of time how to trace a binary that has no sleds",
      "  ftrace plan /usr/bin/python3",
      "`ftrace run` and `ftrace attach` do this by themselves, and keep the plan in the cache."};
  const auto order = std::make_shared<Order>();
  command.add_text("BINARY", "", order->path, "An executable or a shared library").required = true;
  command.add_text("--cache", "FOLDER", order->cache,
                   "Where plans are kept; $XDG_CACHE_HOME/ftrace or ~/.cache/ftrace by default");
  command.add_value("--format-version", "N", order->version, parse_positive, "a version",
                    "For the runtime: read the binary from stdin, and write the plan to stdout");
  command.add_flag("--with-names", order->wishes.with_names,
                   "With --format-version: the runtime cannot read the binary's symbols itself");
  command.add_flag("--ignore-sleds", order->wishes.ignores_sleds,
                   "With --format-version: the runtime cannot use the binary's sleds");
  command.run = [order] {
    return order->version != 0 ? answer_runtime(*order) : plan_ahead(*order);
  };
  return command;
}

}  // namespace ftrace::commands
