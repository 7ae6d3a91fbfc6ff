#include "tool/reader/analysis/left_out.h"

#include <algorithm>
#include <cmath>

#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

using recording::LeftOut;

// How much of a process's calls the selection has.
struct Coverage {
  size_t threads = 0;
  size_t chosen = 0;
  uint64_t from_ns = 0;  // Before this, a ring has been overwritten.
};

std::map<const Process*, Coverage> coverage_of(const Selection& selection) {
  const Trace& trace = selection.trace();
  std::map<const Process*, Coverage> all;
  for (const Thread& thread : trace.threads) {
    Coverage& coverage = all[thread.process];
    coverage.threads++;
    const Segment& first = thread.segments.front();
    if (first.sequence > 1)
      coverage.from_ns = std::max(coverage.from_ns, trace.time.nanoseconds_at(first.start_ticks));
  }
  for (const Thread* thread : selection.threads()) all[thread->process].chosen++;
  return all;
}

uint64_t part_of(uint64_t value, double share) {
  constexpr double kMost = 1e18;
  return static_cast<uint64_t>(std::ceil(std::min(static_cast<double>(value) * share, kMost)));
}

}  // namespace

LeftOuts left_out_of(const Selection& selection) {
  const Trace& trace = selection.trace();
  if (trace.drops.empty()) return {};
  std::map<const Process*, Coverage> coverages = coverage_of(selection);
  const bool keeps_any_call = (trace.header.selection & ~recording::kSelectRing) == 0;
  LeftOuts all;
  for (const Drop& drop : trace.drops) {
    const Coverage& coverage = coverages[drop.process];
    const SymbolId symbol = drop.symbol();
    if (coverage.chosen == 0 || !selection.is_traced(symbol) || !drop.left_out.is_partial())
      continue;
    // The rings of several threads each begin at a time of their own.
    const bool is_even = coverage.from_ns == 0 || coverage.threads == 1;
    const uint64_t from_ns =
        std::max({drop.from_ns, selection.window().from_ns, is_even ? coverage.from_ns : 0});
    const uint64_t to_ns = std::min(drop.until_ns, selection.window().to_ns);
    if (from_ns > to_ns) continue;
    // It is not known how the calls were spread over several drops.
    const bool is_whole = from_ns == drop.from_ns && to_ns == drop.until_ns;
    const bool is_known = is_even && (is_whole || drop.times <= 1) && keeps_any_call &&
                          coverage.chosen == coverage.threads &&
                          selection.chooses_only_by_function() && !drop.left_out.is_unknown();
    const double share = static_cast<double>(to_ns - from_ns + 1) /
                         static_cast<double>(drop.until_ns - drop.from_ns + 1);
    // The time of a very short call is easily made too much of.
    uint64_t ns = std::min(drop.left_out.ns, part_of(drop.until_ns - drop.from_ns + 1,
                                                     static_cast<double>(coverage.threads)));
    if (trace.basis == TimeBasis::kCpu && trace.budget_cpu_ns != 0)
      ns = std::min(ns, trace.budget_cpu_ns);
    all[trace.symbols.symbol(symbol).name].add(
        {part_of(drop.left_out.calls, share), is_known ? part_of(ns, share) : LeftOut::kUnknown});
  }
  return all;
}

std::string left_out_text(const LeftOut& left_out) {
  if (left_out.is_unknown()) return {};
  return "about " + counted(left_out.calls, "call") +
         (left_out.ns != 0 ? ", " + duration_text(left_out.ns) : "");
}

}  // namespace ftrace::reader
