#include "tool/reader/print/processes.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "tool/reader/analysis/process_tree.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

constexpr size_t kLongestCommand = 120;
constexpr size_t kDeepestIndent = 40;

uint64_t duration_of(const Process& process) {
  return std::max(process.end_ns, process.start_ns) - process.start_ns;
}

bool has_failed(const Process& process) {
  return process.ending == recording::Ending::kSignal ||
         (process.ending == recording::Ending::kExit && process.status != 0);
}

// The first stays. Half of the rest of the room is for failures, which a `configure` has in plenty.
void keep_most_telling(std::vector<PlacedProcess>& placed, size_t count) {
  std::vector<size_t> order(placed.size());
  std::iota(order.begin(), order.end(), 0);
  const auto longer = [&](size_t a, size_t b) {
    return duration_of(*placed[a].process) > duration_of(*placed[b].process);
  };
  std::stable_sort(order.begin() + 1, order.end(), longer);
  const auto failures_end = std::stable_partition(
      order.begin() + 1, order.end(), [&](size_t i) { return has_failed(*placed[i].process); });
  std::stable_sort(std::min(failures_end, order.begin() + 1 + count / 2), order.end(), longer);
  order.resize(count);
  std::ranges::sort(order);
  for (size_t i = 0; i < count; i++) placed[i] = placed[order[i]];
  placed.resize(count);
}

}  // namespace

std::string brief_command(const Process& process) {
  std::string command = command_text(process);
  if (command.size() > kLongestCommand) {
    size_t size = kLongestCommand;
    while ((command[size] & 0xc0) == 0x80) size--;
    command = command.substr(0, size) + "...";
  }
  return command;
}

WrittenProcesses write_processes(const Trace& trace, size_t lines, Output& out) {
  std::vector<PlacedProcess> placed = arrange_processes(trace);
  const size_t all = placed.size();
  if (all + 1 > lines) keep_most_telling(placed, lines - 2);
  out.print("{}\n", out.styled(Style::kBold, "  process     start  duration  command"));
  for (const auto& [process, depth] : placed) {
    const bool has_end = trace.has_durations && !process->is_untraced() && process->end_ns != 0;
    out.print("{:>9} {:>9} {:>9}  {:{}}{}  [{}{}]\n", process->pid,
              trace.has_durations ? duration_text(process->start_ns) : "-",
              has_end ? duration_text(duration_of(*process)) : "-", "",
              2 * std::min(depth, kDeepestIndent), brief_command(*process),
              process->forked ? "a fork, " : "", ending_text(*process));
  }
  if (placed.size() == all) return {all + 1, true};
  out.print("... and {} more, which `ftrace info` lists\n", all - placed.size());
  return {lines, false};
}

}  // namespace ftrace::reader
