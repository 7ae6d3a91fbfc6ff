// The input is a recording or a call log. It goes through every command of the reader.

#include <unistd.h>

#include "test/fuzz/fuzzer.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/trace/open_trace.h"
#include "tool/reader/view/callers.h"
#include "tool/reader/view/calls.h"
#include "tool/reader/view/diff.h"
#include "tool/reader/view/export.h"
#include "tool/reader/view/flame.h"
#include "tool/reader/view/info.h"
#include "tool/reader/view/log.h"
#include "tool/reader/view/report.h"
#include "tool/reader/view/tree.h"
#include "tool/system/files.h"

namespace ftrace::test {
namespace {

using namespace reader;

void run_commands(const std::string& path) {
  Output out("/dev/null");
  const Selection whole(open_trace(path), {});
  write_info(whole, out);
  write_log(whole, out);
  write_tree(whole, kAllLines, out);
  write_tree(whole, 10, out);
  write_calls(whole, {}, out);
  Report report;
  report.add(whole);
  report.add(whole);
  report.write({}, out);
  report.write({.format = RowFormat::kJson}, out);
  for (const bool reversed : {false, true}) {
    Flame flame;
    flame.add(whole);
    std::move(flame).write(reversed, out);
  }
  export_folded(whole, out);

  Filters filters;
  filters.skip = {"*e"};
  filters.under = {"*a*"};
  filters.depth = 3;
  filters.min_ns = whole.trace().has_durations ? 50 : 0;
  const Selection filtered(open_trace(path), filters);
  write_diff(whole, filtered, {}, out);
  write_tree(filtered, kAllLines, out);
  write_log(filtered, out);

  // These refuse a trace with no durations.
  export_chrome(whole, out);
  export_perfetto(whole, out);
  Filters slow;
  slow.slow = {{"*", 100}};
  slow.window = {50, 1'000'000'000};
  write_tree({open_trace(path), slow}, 40, out);
  write_callers(whole, "*", 20, out);
}

}  // namespace

void fuzz(std::string_view input) {
  const int file = system::memory_file(input);
  try {
    run_commands(system::descriptor_path(file));
  } catch (const Error& error) {
    require(*error.what() != '\0');
  }
  close(file);
}

}  // namespace ftrace::test
