#include "tool/reader/analysis/call_tree.h"

#include <fmt/format.h>

#include <algorithm>

#include "ftrace/format/marker_text.h"
#include "tool/reader/io/messages.h"

namespace ftrace::reader {
namespace {

constexpr TreeShape kMergedShape = {.fold_recursion_from = 512, .max_depth = 1024};

// A marker's text without its arguments, each of which begins like a number or with a quote.
std::string_view without_arguments(std::string_view text) {
  for (size_t space = text.find(' '); space < text.size(); space = text.find(' ', space + 1)) {
    if (text.substr(space + 1, 1).find_first_of("-0123456789\"") == 0) return text.substr(0, space);
  }
  return text;
}

// Only an entry tells a TreeBuilder of a name, so only entries are changed.
class Renamer final : public CallSink {
 public:
  Renamer(const std::vector<NameId>& numbers, Scout* rows, TreeBuilder& next)
      : numbers_(numbers), rows_(rows), next_(next) {}

  void enter(const Frame& frame) override {
    Frame renamed = frame;
    if (!numbers_.empty()) renamed.name = numbers_[frame.name];
    if (const auto row = rows_ != nullptr ? rows_->answer_for(frame) : std::nullopt) {
      renamed.name = ValueRows::kFirstName + *row;
    }
    next_.enter(renamed);
  }
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    next_.leave(frame, end_ns, exit);
  }
  void gap(const Gap& gap) override { next_.gap(gap); }
  void wait(const Wait& wait) override { next_.wait(wait); }

 private:
  const std::vector<NameId>& numbers_;
  Scout* rows_;
  TreeBuilder& next_;
};

}  // namespace

void TreeBuilder::charge_until(uint64_t time_ns) {
  if (open_.back().timed) tree_.nodes[open_.back().node].self_ns += time_ns - charged_ns_;
  charged_ns_ = time_ns;
}

NodeId TreeBuilder::node_for(NameId name, SymbolId symbol, NodeKind kind, Origin origin,
                             uint32_t variant) {
  std::vector<Node>& nodes = tree_.nodes;
  const NodeId parent = open_.back().node;
  // Until `finish`, first_child is the child that was last used: loops then need no look-up.
  const NodeId recent = nodes[parent].first_child;
  if (recent != kRoot && nodes[recent].name == name && nodes[recent].kind == kind && variant == 0)
    return recent;

  constexpr uint64_t kVariantKind = 3;
  const uint64_t key = variant != 0
                           ? kVariantKind << 32 | variant
                           : (uint64_t{parent} << 2 | static_cast<uint64_t>(kind)) << 32 | name;
  const auto known = children_.find(key);
  if (known != children_.end()) return nodes[parent].first_child = known->second;

  const uint32_t depth = nodes[parent].depth + 1;
  const bool is_other = name == kOtherCalls && kind == NodeKind::kFunction;
  const bool too_deep = depth >= shape_.max_depth;
  if (!is_other && (too_deep || nodes.size() >= kMaxNodes)) {
    (too_deep ? tree_.clipped : tree_.overflowed) = true;
    return node_for(kOtherCalls, kOtherCalls, NodeKind::kFunction, Origin::kCalled);
  }
  const NodeId id = nodes.size();
  nodes.push_back({.name = name,
                   .symbol = symbol,
                   .parent = parent,
                   .depth = depth,
                   .kind = kind,
                   .origin = origin});
  children_.emplace(key, id);
  return nodes[parent].first_child = id;
}

uint32_t TreeBuilder::variant_of(const Frame& frame) {
  constexpr size_t kMostFiles = 8;
  if (!shape_.with_values || !trace_->symbols.symbol(frame.symbol).is_system_call ||
      tree_.overflowed)
    return 0;
  const std::string_view values = frame.all_values();
  const std::string error(find_value(values, kErrorSlot).value_or(""));
  auto& by_files = variants_[{open_.back().node, frame.name, error}];
  std::string files = files_named_by(trace_->symbols.name(frame.name), values);
  if (by_files.size() >= kMostFiles && !by_files.contains(files)) files.clear();
  const auto [entry, is_new] = by_files.try_emplace(files, variant_count_ + 1);
  variant_count_ += is_new ? 1 : 0;
  return entry->second;
}

void TreeBuilder::enter(const Frame& frame) {
  charge_until(frame.start_ns);
  doubtful_ns_ = 0;
  const OpenFrame caller = open_.back();
  const Node& outer = tree_.nodes[caller.node];
  const bool recurses = outer.name == frame.name && outer.depth >= shape_.fold_recursion_from;
  const bool stays = caller.node != kRoot && (recurses || outer.name == kOtherCalls);
  const NodeId id = stays ? caller.node
                          : node_for(frame.name, frame.symbol, NodeKind::kFunction, frame.origin,
                                     variant_of(frame));
  const uint32_t level = stays ? caller.level + 1 : 1;
  open_.push_back({id, level, is_timed(frame.origin), left_out_ns_});

  Node& node = tree_.nodes[id];
  node.levels = std::max(node.levels, level);
  (frame.origin == Origin::kCalled ? node.calls : node.continuations)++;
}

// A node's example has the values of its longest call, even if those were lost. With no durations,
// it has those of the first call.
void TreeBuilder::note_example(Node& node, const Frame& frame, uint64_t duration_ns) {
  if (trace_ == nullptr || (frame.values == nullptr && node.example == 0)) return;
  const bool is_first = node.example == 0 && (node.max_ns == 0 || !trace_->has_durations);
  if (!is_first && (duration_ns <= node.max_ns || !trace_->has_durations)) return;
  if (node.example == 0) {
    tree_.examples.emplace_back();
    node.example = tree_.examples.size();
  }
  tree_.examples[node.example - 1] = values_text(trace_->symbols, frame.all_values());
}

void TreeBuilder::leave(const Frame& frame, uint64_t end_ns, Exit exit) {
  const uint64_t silent_ns = end_ns - charged_ns_;
  // Calls that are found to be over at one moment share the silence before it.
  if (!is_imprecise(exit) || silent_ns != 0) doubtful_ns_ = is_imprecise(exit) ? silent_ns : 0;
  charge_until(end_ns);
  const OpenFrame left = open_.back();
  open_.pop_back();
  if (!left.timed) return;
  Node& node = tree_.nodes[left.node];
  const uint64_t left_out_ns = left_out_ns_ - left.left_out_before_ns;
  const WholeCall* whole = trace_ != nullptr ? trace_->yielding_calls.find(frame, exit) : nullptr;
  const uint64_t duration_ns =
      whole != nullptr ? whole->duration_ns(trace_->basis) : end_ns - frame.start_ns - left_out_ns;
  if (shape_.with_values && node.name == frame.name) note_example(node, frame, duration_ns);
  node.max_ns = std::max(node.max_ns, duration_ns);
  if (exit == Exit::kReturned) return;
  if (is_imprecise(exit)) {
    (exit == Exit::kUnwound ? node.unwound : node.suspended)++;
    node.doubtful_self_ns += silent_ns;
    if (left.level == 1) node.doubtful_total_ns += doubtful_ns_;
  }
  if (exit == Exit::kUnfinished) node.unfinished++;
  if (exit == Exit::kUnseen) node.unseen++;
  if (exit == Exit::kPastWindow) node.past_window++;
}

void TreeBuilder::mark(const Marker& marker) {
  const bool in_other_calls = tree_.nodes[open_.back().node].name == kOtherCalls;
  if (!shape_.with_markers || in_other_calls || tree_.nodes.size() >= kMaxNodes) return;
  char room[kMaxNameBytes];
  const std::string_view text(room, marker_text(marker.payload, room));
  // There are hundreds of these, and the functions themselves are marked.
  if (text.starts_with(recording::kBudgetMarker)) return;
  const NameId label =
      marker_ids_.try_emplace(std::string(without_arguments(text)), marker_ids_.size())
          .first->second;
  const NodeId id = node_for(label, tree_.markers.size(), NodeKind::kMarker, Origin::kCalled);
  if (tree_.nodes[id].calls++ == 0) tree_.markers.emplace_back(text);
}

void TreeBuilder::gap(const Gap& gap) {
  charge_until(gap.start_ns);
  if (tree_.nodes[open_.back().node].name == kOtherCalls) return;
  Node& node = tree_.nodes[node_for(gap.cause, gap.cause, NodeKind::kGap, Origin::kCalled)];
  node.calls += gap.lost_calls;
  node.max_ns = std::max(node.max_ns, gap.end_ns - gap.start_ns);
  if (open_.back().timed) node.self_ns += gap.end_ns - gap.start_ns;
  charged_ns_ = gap.end_ns;
}

void TreeBuilder::wait(const Wait& wait) {
  if (!open_.back().timed) return;
  if (!wait.is_left_out) tree_.nodes[open_.back().node].waits.add(wait);
  if (wait.kind == WaitKind::kTracer) tree_.tracer_ns += wait.length();
  charged_ns_ += wait.left_out_ns();
  left_out_ns_ += wait.left_out_ns();
}

CallTree TreeBuilder::finish() && {
  std::vector<Node>& nodes = tree_.nodes;
  for (Node& node : nodes) node.first_child = kRoot;
  for (NodeId id = nodes.size() - 1; id != kRoot; id--) {
    Node& node = nodes[id];
    node.total_ns += node.self_ns;
    if (node.kind == NodeKind::kFunction) node.total_calls += node.calls;
    Node& parent = nodes[node.parent];
    parent.total_ns += node.total_ns;
    parent.total_calls += node.total_calls;
    parent.waits.add(node.waits);
    node.next_sibling = parent.first_child;
    parent.first_child = id;
  }
  return std::move(tree_);
}

MergedTreeBuilder::MergedTreeBuilder() : builder_(kMergedShape) {}

void MergedTreeBuilder::add(const Selection& selection, const std::vector<NameId>& numbers,
                            ValueRows& rows) {
  rows.begin_trace(selection, numbers);
  for (const Thread* thread : selection.begin_pass()) {
    if (rows.choice().by) {
      Scout scout = rows.scout(selection, *thread);
      Renamer renamer(numbers, &scout, builder_);
      selection.play(*thread, renamer);
    } else {
      Renamer renamer(numbers, nullptr, builder_);
      numbers.empty() ? selection.play(*thread, builder_) : selection.play(*thread, renamer);
    }
  }
}

CallTree MergedTreeBuilder::finish() && {
  CallTree tree = std::move(builder_).finish();
  warn_of_overflow(tree);
  if (tree.clipped) {
    warn(fmt::format("calls from {} levels deep on are merged into \"(other calls)\"",
                     kMergedShape.max_depth));
  }
  return tree;
}

CallTree build_merged_tree(const Selection& selection, const ValueChoice& choice) {
  ValueRows rows(choice);
  MergedTreeBuilder builder;
  builder.add(selection, {}, rows);
  CallTree tree = std::move(builder).finish();
  rows.name_nodes(tree);
  return tree;
}

void warn_of_overflow(const CallTree& tree) {
  if (!tree.overflowed) return;
  warn(
      fmt::format("chains of calls past the limit of {} are merged into \"(other calls)\"; try "
                  "--depth or --min",
                  kMaxNodes));
}

}  // namespace ftrace::reader
