#include "tool/reader/print/tree.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "tool/reader/analysis/meanwhile.h"
#include "tool/reader/analysis/outline.h"
#include "tool/reader/analysis/process_tree.h"
#include "tool/reader/analysis/slow_search.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/reader/print/processes.h"
#include "tool/reader/print/slow_headings.h"
#include "tool/reader/print/tree_lines.h"

namespace ftrace::reader {
namespace {

constexpr TreeShape kShape = {.with_markers = true, .with_values = true};

// An outline has room for one tree per this many lines.
constexpr size_t kLinesPerThread = 6;
constexpr size_t kLinesPerSlowCall = 12;
constexpr size_t kLinesPerSlowCallWithOthers = 18;
// The table of processes gets one line out of this many, and is left out if that is too few.
constexpr size_t kLinesPerProcess = 4;
constexpr size_t kFewestProcessLines = 4;
// With less room than that, only the likeliest other thread is shown, under its heading.
constexpr size_t kFewestFooters = 2;
constexpr size_t kMaxIdleTallies = 20;
// Whole trees are printed in batches of about this many nodes. Labels tell apart a batch's
// functions.
constexpr size_t kBatchNodes = 100'000;

// A tree and the lines around it.
struct Section {
  std::vector<std::string> headings;
  CallTree tree;
  NodeId culprit = kRoot;
  double importance = 1;
  NodeId must_show = kRoot;
  std::vector<std::string> footers = {};
  Outline outline = {};
};

// Keeps the `limit` heaviest of what it is given.
template <typename T>
class Heaviest {
 public:
  explicit Heaviest(size_t limit) : limit_(std::max<size_t>(limit, 1)) {}

  void add(double weight, T item) {
    items_.emplace(weight, std::move(item));
    if (items_.size() <= limit_) return;
    items_.erase(std::prev(items_.end()));
    dropped_++;
  }

  size_t limit() const { return limit_; }
  size_t dropped() const { return dropped_; }

  // Heaviest first; among equals, in the order given.
  std::vector<T> take() {
    std::vector<T> items;
    for (auto& [weight, item] : items_) items.push_back(std::move(item));
    return items;
  }

 private:
  size_t limit_;
  size_t dropped_ = 0;
  std::multimap<double, T, std::greater<>> items_;
};

class TreeWriter {
 public:
  TreeWriter(const Selection& selection, size_t lines, Output& out)
      : selection_(selection), trace_(selection.trace()), lines_(lines), out_(out) {}

  bool write_threads() {
    const bool has_all_processes = !has_programs_ || write_process_table();
    Heaviest<std::pair<const Thread*, Section>> kept(lines_ / kLinesPerThread);
    std::vector<Section> sections;
    size_t nodes = 0;
    for (const Thread* thread : selection_.begin_pass()) {
      TreeBuilder builder(kShape, &trace_);
      selection_.play(*thread, builder);
      CallTree tree = std::move(builder).finish();
      if (tree.nodes.size() == 1) continue;
      nodes += tree.nodes.size();
      const double weight = weight_of(*thread, tree);
      Section section = {{thread_heading(*thread, tree)}, std::move(tree)};
      if (has_programs_) section.headings.push_back("  " + brief_command(*thread->process));
      if (lines_ != kAllLines) {
        kept.add(weight, {thread, std::move(section)});
        continue;
      }
      sections.push_back(std::move(section));
      if (nodes < kBatchNodes) continue;
      print(sections, labels_for(sections));
      sections.clear();
      nodes = 0;
    }
    auto threads = kept.take();
    std::ranges::sort(threads, {}, [](const auto& entry) { return entry.first; });
    for (auto& [thread, section] : threads) sections.push_back(std::move(section));
    const bool whole = fit(sections, kept.dropped());
    print(sections, labels_for(sections));
    print_dropped(kept.dropped(), "thread");
    if (!printed_any_) say("no calls to show");
    return whole && has_all_processes;
  }

  bool write_slow_calls() {
    // What --ftrace-slow kept of the other threads is only their own slow calls.
    const bool sees_others =
        (trace_.header.selection & recording::kSelectSlow) == 0 && trace_.threads.size() > 1;
    Heaviest<SlowCall> kept(lines_ /
                            (sees_others ? kLinesPerSlowCallWithOthers : kLinesPerSlowCall));
    const auto keep = [&](SlowCall call) {
      const auto weight = static_cast<double>(call.duration_ns());
      kept.add(weight, std::move(call));
    };
    const bool searches = selection_.searches_slow_calls();
    SlowSearch search = searches ? search_slow_calls(selection_, kept.limit(), kShape, keep)
                                 : SlowSearch{find_slow_calls(selection_, kShape, keep)};
    const bool counts_all = search.counts_all;
    std::vector<SlowCall> calls = kept.take();
    if (calls.empty()) print_idle_tallies(search.tallies, counts_all);
    const std::vector<Meanwhile> others =
        sees_others ? find_meanwhile(selection_, calls) : std::vector<Meanwhile>(calls.size());

    const Labels labels = labels_for(calls, others);
    SlowHeadings headings(labels, std::move(search.tallies), counts_all);
    std::vector<Section> sections;
    sections.reserve(calls.size());
    for (size_t i = 0; i < calls.size(); i++) {
      sections.push_back(slow_section(std::move(calls[i]), i + 1, others[i], headings));
    }
    const size_t dropped = kept.dropped() + search.left_out;
    const bool whole = fit(sections, dropped);
    print(sections, labels);
    print_dropped(dropped, "slow call");
    return whole;
  }

 private:
  // Returns whether every process shows.
  bool write_process_table() {
    const size_t room = lines_ / kLinesPerProcess;
    if (room < kFewestProcessLines) return false;
    const WrittenProcesses written = write_processes(trace_, room, out_);
    out_.write("\n");
    if (lines_ != kAllLines) lines_ -= written.lines + 1;
    return written.is_whole;
  }

  // Time alone would rank an idle thread with a busy one.
  double weight_of(const Thread& thread, const CallTree& tree) const {
    const bool has_room_for_more = lines_ >= 2 * kLinesPerThread;
    if (&thread == &trace_.threads.front() && has_room_for_more) return HUGE_VAL;
    const auto calls = static_cast<double>(tree.root().total_calls);
    if (!trace_.has_durations) return calls;
    return static_cast<double>(tree.root().total_ns) * std::log2(calls + 2);
  }

  std::string thread_heading(const Thread& thread, const CallTree& tree) const {
    std::string text = fmt::format("{} of process {}: {}", thread_text(thread), thread.process->pid,
                                   counted(tree.root().total_calls, "call"));
    if (trace_.has_durations) text += " in " + duration_text(tree.root().total_ns);
    const auto is_unfinished = [](const Node& node) { return node.unfinished != 0; };
    if (has_programs_ || std::ranges::any_of(tree.nodes, is_unfinished))
      text += "; " + ending_text(*thread.process);
    return text;
  }

  Section slow_section(SlowCall call, size_t rank, const Meanwhile& others,
                       SlowHeadings& headings) const {
    const Culprit culprit =
        call.may_have_hung() ? innermost_open(call.tree) : find_culprit(call.tree);
    const bool is_sure = culprit.kind != Culprit::Kind::kUncertain && !call.is_mostly_missing();
    Section section = {.headings = headings.describe(call, rank, culprit),
                       .tree = {},
                       .culprit = is_sure ? culprit.node : kRoot,
                       .importance = 1.0 / static_cast<double>(rank),
                       .must_show = culprit.node,
                       .footers = headings.describe_others(call, others)};
    section.tree = std::move(call.tree);
    return section;
  }

  Labels labels_for(const std::vector<Section>& sections) const {
    std::vector<NameId> names;
    for (const Section& section : sections) list_names(section.tree, section.outline, names);
    return {trace_.symbols.functions(), std::move(names), selection_.name_style()};
  }

  Labels labels_for(const std::vector<SlowCall>& calls,
                    const std::vector<Meanwhile>& others) const {
    std::vector<NameId> names;
    for (const SlowCall& call : calls) list_names(call.tree, {}, names);
    for (const Meanwhile& meanwhile : others) {
      for (const Bystander& other : meanwhile.likeliest) {
        names.insert(names.end(), other.path.begin(), other.path.end());
        if (other.release) names.push_back(other.release->function);
      }
    }
    return {trace_.symbols.functions(), std::move(names), selection_.name_style()};
  }

  void print_idle_tallies(const SlowTallies& tallies, bool counts_all) {
    out_.write("no slow call to show\n");
    Heaviest<std::string> busiest(kMaxIdleTallies);
    for (const auto& [name, tally] : tallies) {
      busiest.add(static_cast<double>(tally.calls),
                  fmt::format("  {}: {} {}, kept from {}", selection_.name(name),
                              counted(tally.calls, "call"), counts_all ? "in all" : "here",
                              duration_text(tally.threshold_ns)));
    }
    const std::vector<std::string> lines = busiest.take();
    for (size_t i = 0; i < std::min(lines.size(), lines_ - 1); i++) out_.print("{}\n", lines[i]);
  }

  bool is_roomy() const { return lines_ >= kLinesForHeadings; }

  // Cuts the sections down to the lines that there are. Returns whether everything shows.
  bool fit(std::vector<Section>& sections, size_t dropped) const {
    size_t room = lines_ - (is_roomy() ? 1 : 0) - (is_roomy() && dropped != 0 ? 1 : 0);
    size_t nodes = 0;
    std::vector<OutlinePart> parts;
    for (Section& section : sections) {
      if (!is_roomy()) section.headings.resize(section.headings.size() > 1 ? 1 : 0);
      if (lines_ < kLinesPerSlowCallWithOthers) {
        section.footers.resize(is_roomy() && !section.footers.empty() ? kFewestFooters : 0);
      }
      room -= section.headings.size() + section.footers.size();
      nodes += section.tree.nodes.size() - 1;
      parts.push_back({&section.tree, section.importance, section.must_show});
    }
    if (nodes <= room) return dropped == 0;
    pick_outline(parts, room);
    for (size_t i = 0; i < sections.size(); i++) sections[i].outline = std::move(parts[i].outline);
    return false;
  }

  void print(const std::vector<Section>& sections, const Labels& labels) {
    TreePrinter printer(selection_, labels, out_, TreePrinter::Direction::kToCallees);
    for (const Section& section : sections) {
      warn_of_overflow(section.tree);
      if (printed_any_ && lines_ == kAllLines) out_.write("\n");
      for (const std::string& heading : section.headings) {
        const bool leads = &heading == section.headings.data();
        out_.print("{}\n", leads ? out_.styled(Style::kBold, heading) : heading);
      }
      if (!printed_any_ && is_roomy()) printer.print_heading();
      printer.print(section.tree, section.outline, section.culprit);
      for (const std::string& footer : section.footers) out_.print("{}\n", footer);
      printed_any_ = true;
    }
  }

  void print_dropped(size_t dropped, std::string_view noun) {
    if (is_roomy() && dropped != 0)
      out_.print("... and {}\n", counted(dropped, fmt::format("more {}", noun)));
  }

  const Selection& selection_;
  const Trace& trace_;
  const bool has_programs_ = has_several_programs(trace_);
  size_t lines_;
  Output& out_;
  bool printed_any_ = false;
};

}  // namespace

bool write_tree(const Selection& selection, size_t lines, Output& out) {
  TreeWriter writer(selection, lines, out);
  const Trace& trace = selection.trace();
  const bool slow =
      selection.searches_slow_calls() || (trace.header.selection & recording::kSelectSlow) != 0;
  const bool whole = slow ? writer.write_slow_calls() : writer.write_threads();
  // A script has no use for this hint, and recordings are often read far from their programs.
  if (out.is_terminal()) {
    out.flush();
    trace.symbols.warn_of_absent_binaries();
  }
  return whole;
}

}  // namespace ftrace::reader
