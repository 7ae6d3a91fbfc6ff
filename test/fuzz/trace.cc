// The input is a recording or a call log. It goes through one of the reader's commands, which its
// hash chooses. So it stays a plain file, and its mutations reach all the other commands.

#include <unistd.h>

#include <functional>

#include "test/fuzz/fuzzer.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/print/callers.h"
#include "tool/reader/print/calls.h"
#include "tool/reader/print/diff.h"
#include "tool/reader/print/export.h"
#include "tool/reader/print/flame.h"
#include "tool/reader/print/info.h"
#include "tool/reader/print/log.h"
#include "tool/reader/print/report.h"
#include "tool/reader/print/tree.h"
#include "tool/reader/trace/open_trace.h"
#include "tool/system/files.h"

namespace ftrace::test {
namespace {

using namespace reader;

using Path = const std::string&;

Selection whole(Path path) { return {open_trace(path), {}}; }

Selection filtered(Path path) {
  std::unique_ptr<Trace> trace = open_trace(path);
  Filters filters;
  filters.skip = {"*e"};
  filters.under = {"*a*"};
  filters.depth = 3;
  filters.min_ns = trace->has_durations ? 50 : 0;
  return {std::move(trace), filters};
}

Selection slow(Path path) {
  Filters filters;
  filters.slow = {{"*", 100}};
  filters.window = {50, 1'000'000'000};
  return {open_trace(path), filters};
}

void write_report(const Selection& selection, RowFormat format, Output& out) {
  Report report;
  report.add(selection);
  report.add(selection);
  report.write({.format = format}, out);
}

void write_by_values(Path path, Output& out) {
  Filters filters;
  filters.where = {values::parse_condition_flag("*:result!=0")};
  Report report({values::parse_value("result"), values::parse_value("result")});
  report.add({open_trace(path), filters});
  report.write({.format = RowFormat::kJson}, out);
}

void write_flame(const Selection& selection, bool reversed, Output& out) {
  Flame flame;
  flame.add(selection);
  std::move(flame).write(reversed, out);
}

constexpr void (*kCommands[])(Path, Output&) = {
    [](Path path, Output& out) { write_info(whole(path), out); },
    [](Path path, Output& out) { write_log(whole(path), out); },
    [](Path path, Output& out) { write_log(filtered(path), out); },
    [](Path path, Output& out) { write_tree(whole(path), kAllLines, out); },
    [](Path path, Output& out) { write_tree(whole(path), 10, out); },
    [](Path path, Output& out) { write_tree(filtered(path), kAllLines, out); },
    [](Path path, Output& out) { write_tree(slow(path), 40, out); },
    [](Path path, Output& out) { write_calls(whole(path), {}, out); },
    [](Path path, Output& out) { write_callers(whole(path), "*", 20, out); },
    [](Path path, Output& out) { write_report(whole(path), RowFormat::kTable, out); },
    [](Path path, Output& out) { write_report(whole(path), RowFormat::kJson, out); },
    write_by_values,
    [](Path path, Output& out) { write_flame(whole(path), false, out); },
    [](Path path, Output& out) { write_flame(whole(path), true, out); },
    [](Path path, Output& out) { write_diff(whole(path), filtered(path), {}, out); },
    [](Path path, Output& out) { export_folded(whole(path), out); },
    [](Path path, Output& out) { export_chrome(whole(path), out); },
    [](Path path, Output& out) { export_perfetto(whole(path), out); },
    [](Path path, Output& out) { export_pprof(whole(path), out); },
};

}  // namespace

void fuzz(std::string_view input) {
  const int file = system::memory_file(input);
  try {
    Output out("/dev/null");
    const size_t choice = std::hash<std::string_view>()(input) % std::size(kCommands);
    kCommands[choice](system::descriptor_path(file), out);
  } catch (const Error& error) {
    require(*error.what() != '\0');
  }
  close(file);
}

}  // namespace ftrace::test
