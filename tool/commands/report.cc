// `ftrace report`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "ftrace/format/names/glob.h"
#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/print/report.h"

namespace ftrace::commands {

using namespace reader;

namespace {

std::optional<std::vector<std::string_view>> parse_fields(std::string_view list) {
  std::vector<std::string_view> known = extra_report_fields();
  if (list == "all") return known;
  std::vector<std::string_view> fields;
  do {
    const auto field = std::ranges::find(known, take_glob(list));
    if (field == known.end()) return std::nullopt;
    fields.push_back(*field);
  } while (!list.empty());
  return fields;
}

}  // namespace

Command report_command() {
  Command command = {"report", "Calls, time and percentiles for each function",
                     "  ftrace report run.ftrace --sort=self | head\n"
                     "  ftrace report run.ftrace --only=malloc --by=caller --sum=size\n"
                     "  ./program --ftrace 2>&1 | ftrace report - --format=csv"};
  const auto options = std::make_shared<ReportOptions>();
  const auto choice = std::make_shared<ValueChoice>();
  make_reader_of_many(command, [options, choice](const ReadRequest& request, Output& out) {
    if (options->order == ReportOrder::kSum && !choice->sum)
      throw UsageError("--sort=sum needs --sum");
    if (!choice->is_empty()) out.keep_private();
    Report report(*choice);
    request.without_values().open_each([&](const Selection& selection) { report.add(selection); });
    report.write(*options, out);
    return kExitSuccess;
  });
  add_row_format(command, options->format);
  add_value_name(command, "--by", choice->by, "A row for each function and each of these values");
  add_value_name(command, "--sum", choice->sum, "Add up this value of each row's calls");
  using enum ReportOrder;
  command.add_choice("--sort", options->order,
                     {{"total", kTotal},
                      {"self", kSelf},
                      {"calls", kCalls},
                      {"p50", kP50},
                      {"p99", kP99},
                      {"max", kMax},
                      {"name", kName},
                      {"sum", kSum}},
                     "By total time by default, or with --sum by that");
  const std::string fields = fmt::format("{}", fmt::join(extra_report_fields(), ","));
  command.add_value("--fields", "LIST|all", options->fields, parse_fields,
                    "all, or some of " + fields, "More columns: " + fields);
  return command;
}

}  // namespace ftrace::commands
