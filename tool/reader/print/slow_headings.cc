#include "tool/reader/print/slow_headings.h"

#include <fmt/format.h>

#include <algorithm>

#include "tool/reader/io/text.h"
#include "tool/reader/print/wait_text.h"

namespace ftrace::reader {
namespace {

// Of another thread's calls, only the innermost are shown.
constexpr size_t kBystanderLevels = 4;
constexpr uint64_t kTellingPart = 10;

std::string_view duration_verb(const SlowCall& call) {
  if (call.top().past_window != 0) return "was still open at --to, after";
  if (call.top().unseen != 0) return "was last seen open after";
  if (!call.has_ended()) return "had not returned after";
  return casts_doubt(call.top().doubtful_total_ns, call.top().total_ns) ? "took at most" : "took";
}

std::string own_time_text(const CallTree& tree, const Culprit& culprit) {
  const Waits waits = tree.self_waits(tree.nodes[culprit.node]);
  if (2 * waits.blocked_ns > culprit.time_ns) return "it waited there, in code that is not traced";
  return 2 * waits.unmeasured_ns > culprit.time_ns ? "it ran or waited there" : "its own code";
}

std::string place_text(const SlowCall& call) {
  const Process& process = *call.thread->process;
  std::string text = fmt::format("  at {} in {} of process {}", duration_text(call.start_ns),
                                 thread_text(*call.thread), process.pid);
  if (!call.callers.empty()) text += ", under " + path_text(call.callers);
  if (call.missing_ns != 0)
    text += "; its first " + duration_text(call.missing_ns) + " are not shown";
  if (call.tree.tracer_ns > call.duration_ns() / kTellingPart) {
    text += "; " + duration_text(call.tree.tracer_ns) + " in the tracer are left out";
  }
  if (call.top().unfinished != 0) text += "; " + ending_text(process);
  return text;
}

}  // namespace

std::vector<std::string> SlowHeadings::describe(const SlowCall& call, size_t rank,
                                                const Culprit& culprit) {
  std::vector<std::string> lines = {
      fmt::format("{}: {} {} {}{}", rank == 1 ? "slowest" : fmt::format("slow call {}", rank),
                  call.tree.with_values(call.top(), labels_[call.top().name]), duration_verb(call),
                  duration_text(call.duration_ns()), take_tally_text(call.top().name))};
  if (call.may_have_hung()) {
    lines.push_back("  it was last seen in " + path_text(path_to(call.tree, culprit.node)) +
                    call.tree.with_values(call.tree.nodes[culprit.node], "") +
                    ", and may have stayed there much longer");
  } else if (call.is_mostly_missing()) {
    lines.emplace_back("  no culprit: most of the call is before what is shown");
  } else if (call.tree.root().total_ns != 0) {
    lines.push_back(culprit_text(call.tree, culprit));
  }
  const std::string reason = waits_sentence(call.tree.root().waits, call.tree.root().total_ns);
  if (!reason.empty()) lines.push_back("  " + reason);
  lines.push_back(place_text(call));
  return lines;
}

std::string SlowHeadings::take_tally_text(NameId name) {
  const auto entry = untold_.extract(name);
  if (!entry) return {};
  const SlowTally& tally = entry.mapped();
  const std::string calls = fmt::format("{} {}", counted(tally.calls, "call"), scope_);
  if (!tally.slow_calls) return "; it had " + calls;
  return fmt::format("; {} of its {} took {} or more", *tally.slow_calls, calls,
                     duration_text(tally.threshold_ns));
}

std::vector<std::string_view> SlowHeadings::path_to(const CallTree& tree, NodeId node) const {
  std::vector<std::string_view> path;
  for (NodeId id = node; id != kRoot; id = tree.nodes[id].parent) {
    path.push_back(labels_[tree.nodes[id].name]);
  }
  std::ranges::reverse(path);
  return path;
}

std::string SlowHeadings::culprit_text(const CallTree& tree, const Culprit& culprit) const {
  const std::string amount = share_text(culprit.time_ns, tree.root().total_ns);
  if (culprit.kind == Culprit::Kind::kPreempted) {
    return fmt::format("  no culprit: for {} it was ready to run, and had no processor", amount);
  }
  if (culprit.node == kRoot) return "  the time is spread: no callee took a third of it";
  const std::vector<std::string_view> path = path_to(tree, culprit.node);
  if (culprit.kind == Culprit::Kind::kUncertain) {
    return fmt::format(
        "  no culprit: the end of a call was not seen, so {} may be its own or a caller's", amount);
  }
  return fmt::format("  {} went to {}{}: {}", amount,
                     tree.with_values(tree.nodes[culprit.node], path.back()),
                     culprit.kind == Culprit::Kind::kWithCallees ? " and its callees" : "",
                     path.size() == 1 ? own_time_text(tree, culprit) : path_text(path));
}

std::string SlowHeadings::silence_text(const Silence& silence) const {
  const std::string length = duration_text(silence.length());
  if (silence.is_whole_call) return fmt::format("during its {}", length);
  if (silence.kind == WaitKind::kPreempted) return "while it was preempted for " + length;
  return fmt::format("while it {} for {} in {}",
                     silence.kind == WaitKind::kBlocked ? "was blocked" : "made no traced call",
                     length, labels_[silence.function]);
}

std::vector<std::string> SlowHeadings::describe_others(const SlowCall& call,
                                                       const Meanwhile& meanwhile) const {
  if (meanwhile.likeliest.empty() && meanwhile.unrecorded + meanwhile.hidden == 0) return {};
  std::vector<std::string> lines = {fmt::format("  meanwhile, {}:", silence_text(call.silence))};
  for (const Bystander& other : meanwhile.likeliest) {
    std::string waits = waits_text(other.waits, other.time_ns);
    if (waits.empty() && other.cpu_ns != 0) waits = "running";
    lines.push_back(bystander_text(call, other) + (waits.empty() ? "" : "  [" + waits + "]"));
  }
  std::string rest;
  const auto add = [&](size_t count, std::string_view noun, std::string_view remark) {
    if (count != 0)
      rest += fmt::format("{}{}{}", rest.empty() ? "" : ", and ", counted(count, noun), remark);
  };
  add(meanwhile.more, "more thread", "");
  add(meanwhile.hidden, "thread", " whose calls the filters hide");
  add(meanwhile.unrecorded, "thread", " whose events from then were overwritten");
  if (!rest.empty()) lines.push_back("    " + rest);
  return lines;
}

std::string SlowHeadings::bystander_text(const SlowCall& call, const Bystander& other) const {
  std::vector<std::string_view> path(other.path.size());
  std::ranges::transform(other.path, path.begin(), [this](NameId name) { return labels_[name]; });
  if (path.size() > kBystanderLevels) {
    path.erase(path.begin(), path.end() - kBystanderLevels);
    path[0] = "...";
  }
  std::string text = "    " + thread_text(*other.thread);
  if (other.thread->process != call.thread->process) {
    text += fmt::format(" of process {}", other.thread->process->pid);
  }
  text += fmt::format(": {} in {}", duration_text(other.time_ns), path_text(path));
  if (other.is_partial) text += " (the rest was not kept)";
  if (!other.release)
    return text + (other.calls == 0 ? "; no calls" : "; " + counted(other.calls, "call"));
  const uint64_t end_ns = call.silence.end_ns;
  const uint64_t release_ns = other.release->end_ns;
  const bool is_before = release_ns <= end_ns;
  return text + fmt::format("; {} ended {} {} the {}", labels_[other.release->function],
                            duration_text(is_before ? end_ns - release_ns : release_ns - end_ns),
                            is_before ? "before" : "after",
                            call.silence.kind == WaitKind::kBlocked ? "wait did" : "call went on");
}

}  // namespace ftrace::reader
