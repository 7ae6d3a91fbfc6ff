#include "tool/reader/view/slow_headings.h"

#include <fmt/core.h>

#include <algorithm>

#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

bool has_ended(const SlowCall& call) {
  return call.top().unfinished == 0 && call.top().unseen == 0 && call.top().past_window == 0;
}

std::string place_text(const SlowCall& call) {
  const Process& process = *call.thread->process;
  std::string text = fmt::format("  at {} in {} of process {}", duration_text(call.start_ns),
                                 thread_text(*call.thread), process.pid);
  if (!call.callers.empty()) text += ", under " + path_text(call.callers);
  if (call.top().unfinished != 0) text += "; " + ending_text(process);
  return text;
}

}  // namespace

void SlowHeadings::count(const SlowCall& call) {
  const auto tally = selection_.trace().tallies.find(call.top().name);
  if (tally == selection_.trace().tallies.end()) return;
  // A call that was open at the end is in the recording however short it was.
  const bool is_slow = has_ended(call) || call.top().total_ns >= tally->second.threshold_ns;
  untold_slow_calls_[tally->first] += is_slow ? 1 : 0;
}

std::vector<std::string> SlowHeadings::describe(const SlowCall& call, size_t rank,
                                                const Culprit& culprit) {
  const uint64_t time_ns = call.tree.root().total_ns;
  std::vector<std::string> lines = {fmt::format(
      "{}: {} {} {}{}", rank == 1 ? "slowest" : fmt::format("slow call {}", rank),
      selection_.name(call.top().name), has_ended(call) ? "took" : "had not returned after",
      duration_text(time_ns), take_tally_text(call.top().name))};
  if (call.may_have_hung()) {
    lines.push_back("  it was last seen in " + path_text(path_to(call.tree, culprit.node)) +
                    ", and may have stayed there much longer");
  } else if (time_ns != 0) {
    lines.push_back(culprit_text(call.tree, culprit));
  }
  lines.push_back(place_text(call));
  return lines;
}

std::string SlowHeadings::take_tally_text(NameId name) {
  const auto slow_calls = untold_slow_calls_.extract(name);
  if (!slow_calls) return {};
  const Tally& tally = selection_.trace().tallies.at(name);
  const std::string calls = counted(tally.calls, "call");
  // The tally knows of no filter.
  if (selection_.is_filtered()) return fmt::format("; it had {} in all", calls);
  return fmt::format("; {} of its {} in all took {} or more", slow_calls.mapped(), calls,
                     duration_text(tally.threshold_ns));
}

std::vector<std::string_view> SlowHeadings::path_to(const CallTree& tree, NodeId node) const {
  std::vector<std::string_view> path;
  for (NodeId id = node; id != kRoot; id = tree.nodes[id].parent) {
    path.push_back(selection_.name(tree.nodes[id].name));
  }
  std::ranges::reverse(path);
  return path;
}

std::string SlowHeadings::culprit_text(const CallTree& tree, const Culprit& culprit) const {
  if (culprit.node == kRoot) return "  the time is spread: no callee took a third of it";
  const std::vector<std::string_view> path = path_to(tree, culprit.node);
  const double share =
      static_cast<double>(culprit.time_ns) / static_cast<double>(tree.root().total_ns);
  return fmt::format("  {} ({:.0f}%) went to {}{}: {}", duration_text(culprit.time_ns), 100 * share,
                     path.back(), culprit.with_callees ? " and its callees" : "",
                     path.size() == 1 ? "its own code" : path_text(path));
}

}  // namespace ftrace::reader
