#include "tool/reader/view/tree_lines.h"

#include "ftrace/format/log_line.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

std::string columns(bool timed, std::string_view total, std::string_view self,
                    std::string_view calls) {
  if (!timed) return fmt::format("{:>10}", calls);
  return fmt::format("{:>9} {:>9} {:>9}", total, self, calls);
}

// As in the call log.
std::string indent(uint32_t level) {
  std::string text(2 * std::min(level, kMaxIndentLevels), ' ');
  if (level > kMaxIndentLevels) text += fmt::format("[{}] ", level);
  return text;
}

// "[unfinished]" if that goes for all of a node's calls, else "[2 unfinished]".
std::string how_many(uint64_t count, const Node& node, std::string_view state) {
  if (count == 0) return {};
  if (count == node.calls + node.continuations) return fmt::format("  [{}]", state);
  return fmt::format("  [{} {}]", count, state);
}

std::string origin_note(const Node& node) {
  const char* which = node.calls != 0 ? "the first " : "";
  if (node.origin == Origin::kEarlier || node.origin == Origin::kBeforeWindow) {
    return fmt::format("  [{}began earlier]", which);
  }
  if (node.origin == Origin::kInherited) return fmt::format("  [{}began before fork]", which);
  if (node.origin == Origin::kResumed) return fmt::format("  [{}resumed]", which);
  return {};
}

// A gap outside all calls is no part of its thread's time.
bool is_bare_gap(const Node& node) { return node.kind == NodeKind::kGap && node.total_ns == 0; }

}  // namespace

void TreePrinter::print_heading() {
  const std::string heading = columns(trace_.has_durations, "total", "self", "calls");
  out_.print("{}\n", out_.styled(Style::kFaint, heading + "  function"));
}

std::string TreePrinter::figures(const Node& node) const {
  const bool timed = node.kind != NodeKind::kMarker && is_timed(node.origin) && !is_bare_gap(node);
  return columns(trace_.has_durations, timed ? duration_text(node.total_ns) : "-",
                 timed ? duration_text(node.self_ns) : "-",
                 node.calls != 0 ? std::to_string(node.calls) : "-");
}

std::string TreePrinter::label(const CallTree& tree, const Node& node) {
  if (node.kind == NodeKind::kMarker) {
    const char* kind = node.calls == 1 ? "  [marker]" : "  [marker, the first]";
    return out_.styled(Style::kCyan, tree.markers[node.symbol]) + out_.styled(Style::kFaint, kind);
  }
  const std::string_view name = trace_.symbols.name(node.name);
  if (node.name < kFirstFunctionName) return out_.styled(Style::kYellow, name);
  const std::string place = sources_.find(node.symbol);
  return std::string(name) + (place.empty() ? "" : "  " + out_.styled(Style::kFaint, place));
}

std::string TreePrinter::remarks(const Node& node) const {
  std::string notes = origin_note(node);
  const bool repeats = node.kind == NodeKind::kFunction && node.calls > 1;
  if (node.levels > 1 && node.name != kOtherCalls) {
    notes += fmt::format("  [recursive, {} deep]", node.levels);
  } else if (trace_.has_durations && (repeats || is_bare_gap(node))) {
    notes += fmt::format("  [max {}]", duration_text(node.max_ns));
  }
  if (!trace_.is_call_log) notes += how_many(node.unwound, node, "unwound");
  notes += how_many(node.unseen, node, "end not recorded");
  notes += how_many(node.past_window, node, "ends later");
  const std::string alarm = how_many(node.unfinished, node, "unfinished");
  return (notes.empty() ? "" : out_.styled(Style::kFaint, notes)) +
         (alarm.empty() ? "" : out_.styled(Style::kRed, alarm));
}

std::string TreePrinter::hidden_callees(const CallTree& tree, const Node& node,
                                        const std::vector<bool>& shown) const {
  if (shown.empty()) return {};
  uint64_t calls = 0;
  uint64_t time_ns = 0;
  for (NodeId id = node.first_child; id != kRoot; id = tree.nodes[id].next_sibling) {
    if (shown[id]) continue;
    calls += tree.nodes[id].total_calls;
    time_ns += tree.nodes[id].total_ns;
  }
  if (calls == 0) return {};
  const std::string time = trace_.has_durations ? ", " + duration_text(time_ns) : "";
  return out_.styled(Style::kFaint, fmt::format("  [+{}{}]", counted(calls, "call"), time));
}

void TreePrinter::print(const CallTree& tree, const std::vector<bool>& shown, NodeId culprit) {
  tree.walk([&](NodeId id) {
    if (!shown.empty() && !shown[id]) return false;
    const Node& node = tree.nodes[id];
    out_.print("{}  {}{}{}{}{}\n", figures(node), indent(node.depth - 1), label(tree, node),
               remarks(node), hidden_callees(tree, node, shown),
               id == culprit ? out_.styled(Style::kRed, "  <-- took the time") : "");
    return true;
  });
}

}  // namespace ftrace::reader
