#include "tool/reader/print/tree_lines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ftrace/format/log_line.h"
#include "tool/reader/io/text.h"
#include "tool/reader/print/wait_text.h"

namespace ftrace::reader {
namespace {

// A chain that is wider than this shows only its ends.
constexpr size_t kWidestChain = 100;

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
  const char* last =
      direction_ == Direction::kToCallees ? "  function" : "  function, then its callers";
  out_.print("{}\n", out_.styled(Style::kFaint, heading + last));
}

TreePrinter::Line TreePrinter::line_from(const CallTree& tree, const Outline& outline,
                                         NodeId id) const {
  Line line;
  while (id != kRoot) {
    const Node& node = *line.nodes.emplace_back(&tree.nodes[id]);
    line.self_ns += node.self_ns;
    id = kRoot;
    for (NodeId child = node.first_child; child != kRoot; child = tree.nodes[child].next_sibling) {
      if (outline.joins(child)) id = child;
      if (outline.shows(child)) continue;
      line.hidden_calls += tree.nodes[child].total_calls;
      line.hidden_ns += tree.nodes[child].total_ns;
    }
  }
  // In a tree of callers, every level has the self time of the same calls.
  if (direction_ == Direction::kToCallers) line.self_ns = line.nodes[0]->self_ns;
  return line;
}

std::string TreePrinter::figures(const Line& line) const {
  const Node& node = *line.nodes[0];
  const bool timed = node.kind != NodeKind::kMarker && is_timed(node.origin) && !is_bare_gap(node);
  return columns(trace_.has_durations, timed ? duration_text(node.total_ns) : "-",
                 timed ? duration_text(line.self_ns) : "-",
                 node.calls != 0 ? std::to_string(node.calls) : "-");
}

std::string TreePrinter::label(const CallTree& tree, const Node& node) {
  if (node.kind == NodeKind::kMarker) {
    const char* kind = node.calls == 1 ? "  [marker]" : "  [marker, the first]";
    return out_.styled(Style::kCyan, tree.markers[node.symbol]) + out_.styled(Style::kFaint, kind);
  }
  const std::string_view name = labels_[node.name];
  if (node.name < kFirstFunctionName) return out_.styled(Style::kYellow, name);
  const auto [place, is_new] = places_.try_emplace(node.name);
  if (is_new) {
    const std::optional<SourcePlace> source = trace_.symbols.functions()[node.name].source();
    if (source) place->second = "  " + out_.styled(Style::kFaint, source->short_text());
  }
  const std::string text = tree.with_values(node, name);
  if (text.size() == name.size()) return text + place->second;
  const char* which = trace_.has_durations ? "  [the longest]" : "  [the first]";
  return text + place->second + (node.calls > 1 ? out_.styled(Style::kFaint, which) : "");
}

std::string TreePrinter::chain_label(const CallTree& tree, const Line& line) const {
  const std::string_view arrow = direction_ == Direction::kToCallees ? " > " : " < ";
  std::vector<std::string_view> names(line.nodes.size());
  std::ranges::transform(line.nodes, names.begin(),
                         [this](const Node* node) { return labels_[node->name]; });
  std::string text = fmt::format("{}", fmt::join(names, arrow));
  if (text.size() > kWidestChain) {
    text = fmt::format("{1}{0}... {2} more ...{0}{3}", arrow, names.front(), names.size() - 2,
                       names.back());
  }
  return text + tree.with_values(*line.nodes.back(), "");
}

std::string TreePrinter::remarks(const CallTree& tree, const Node& node) const {
  const std::string waits = waits_text(node.waits, node.total_ns);
  std::string notes = origin_note(node);
  const bool repeats = node.kind == NodeKind::kFunction && node.calls > 1;
  if (node.levels > 1 && node.name != kOtherCalls) {
    notes += fmt::format("  [recursive, {} deep]", node.levels);
  } else if (trace_.has_durations && (repeats || is_bare_gap(node))) {
    notes += fmt::format("  [max {}]", duration_text(node.max_ns));
  }
  if (const auto found = left_out_.find(node.name);
      node.kind == NodeKind::kFunction && found != left_out_.end()) {
    const std::string estimate = left_out_text(found->second);
    notes +=
        fmt::format("  [partial{}{}]", estimate.empty() ? "" : "; left out in all: ", estimate);
  }
  if (!trace_.is_call_log) notes += how_many(node.unwound, node, "unwound");
  if (node.suspended != 0) notes += fmt::format("  [{}]", counted(node.suspended, "yield"));
  if (trace_.has_durations && casts_doubt(node.doubtful_self_ns, tree.root().total_ns)) {
    notes +=
        fmt::format("  [end not seen: {} may be a caller's]", duration_text(node.doubtful_self_ns));
  }
  notes += how_many(node.unseen, node, "end not recorded");
  notes += how_many(node.past_window, node, "ends later");
  const std::string alarm = how_many(node.unfinished, node, "unfinished");
  return (notes.empty() ? "" : out_.styled(Style::kFaint, notes)) +
         (alarm.empty() ? "" : out_.styled(Style::kRed, alarm)) +
         (waits.empty() ? "" : out_.styled(Style::kFaint, "  [" + waits + "]"));
}

// The remarks are those of a chain's first function.
std::string TreePrinter::chain_note(const Line& line) const {
  const auto is_partial = [this](const Node* node) { return left_out_.contains(node->name); };
  const bool needs_note = !is_partial(line.nodes[0]) && std::ranges::any_of(line.nodes, is_partial);
  return needs_note ? out_.styled(Style::kFaint, "  [partial]") : "";
}

std::string TreePrinter::hidden_note(const Line& line) const {
  if (line.hidden_calls == 0) return {};
  const std::string time = trace_.has_durations ? ", " + duration_text(line.hidden_ns) : "";
  return out_.styled(Style::kFaint,
                     fmt::format("  [+{}{}]", counted(line.hidden_calls, "call"), time));
}

void TreePrinter::print(const CallTree& tree, const Outline& outline, NodeId culprit) {
  tree.walk([&](NodeId id) {
    if (!outline.shows(id)) return false;
    if (outline.joins(id)) return true;
    const Node& node = tree.nodes[id];
    const Line line = line_from(tree, outline, id);
    out_.print("{}  {}{}{}{}{}\n", figures(line), indent(node.depth - 1),
               line.nodes.size() == 1 ? label(tree, node) : chain_label(tree, line),
               remarks(tree, node) + chain_note(line), hidden_note(line),
               id == culprit ? out_.styled(Style::kRed, "  <-- took the time") : "");
    return true;
  });
}

}  // namespace ftrace::reader
