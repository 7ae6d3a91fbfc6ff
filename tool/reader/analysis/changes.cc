#include "tool/reader/analysis/changes.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace ftrace::reader {
namespace {

// A time has changed only if it is this many times as long in one run as in the other.
constexpr double kLeastRatio = 1.25;

// A whole machine may run this much faster or slower from one run to the next. That drift is judged
// from the functions that have many calls, if there are enough of them.
constexpr double kMostDrift = 1.5;
constexpr size_t kFunctionsForDrift = 5;
constexpr uint64_t kManyCalls = 20;

// How large a change in self time must be: in nanoseconds, and as a share of the longer run.
struct Floor {
  uint64_t time_ns;
  double share;
};
// The typical call changed too, which interruptions cannot explain.
constexpr Floor kFloorIfMedianMoved = {200'000, 0.01};
// There are too few calls to have a typical one. Losing the processor once costs milliseconds.
constexpr Floor kFloorForFewCalls = {3'000'000, 0.05};
// The typical call stayed as it was, so the change is in a few calls, as an interruption would be.
constexpr Floor kFloorForOutliers = {15'000'000, 0.1};
// The clock's own steps move a median by this much.
constexpr uint64_t kMedianStepNs = 15;

double ratio(uint64_t a, uint64_t b) {
  return (static_cast<double>(b) + 1) / (static_cast<double>(a) + 1);
}

bool has_many_calls(const Change& change) {
  return std::min(change.a.calls, change.b.calls) >= kManyCalls;
}

// The self times of both runs, without the time for which other work had the processor.
std::pair<uint64_t, uint64_t> own_times(const Change& change) {
  if (!change.a.self_waits || !change.b.self_waits) return {change.a.self_ns, change.b.self_ns};
  const auto own = [](const ProfileRow& row) {
    return row.self_ns - std::min(row.self_waits->preempted_ns, row.self_ns - row.self_cpu_ns);
  };
  return {own(change.a), own(change.b)};
}

class NoiseJudge {
 public:
  explicit NoiseJudge(Comparison& comparison)
      : changes_(comparison.changes), run_ns_(std::max(comparison.a_ns, comparison.b_ns)) {
    std::vector<double> ratios;
    for (const Change& change : changes_) {
      if (has_many_calls(change) && change.a.calls == change.b.calls) {
        ratios.push_back(std::apply(ratio, own_times(change)));
      }
    }
    if (ratios.size() < kFunctionsForDrift) return;
    std::ranges::sort(ratios);
    drift_ = std::clamp(ratios[ratios.size() / 2], 1 / kMostDrift, kMostDrift);
  }

  void judge() {
    uint64_t largest_ns = 0;
    for (Change& change : changes_) {
      const bool calls_changed = change.a.calls != change.b.calls;
      change.is_noise = !calls_changed && !self_time_changed(change);
      if (!change.is_noise)
        largest_ns = std::max(largest_ns, distance(change.a.self_ns, change.b.self_ns));
    }
    // Where a change is a fair part of the run, the callers that it slowed or sped up are shown
    // too.
    if (!reaches(largest_ns, {1, kFloorForFewCalls.share})) return;
    for (Change& change : changes_) {
      const uint64_t in_callees =
          distance(change.a.total_ns + change.b.self_ns, change.b.total_ns + change.a.self_ns);
      if (2 * in_callees >= largest_ns && moved(change.a.total_ns, change.b.total_ns))
        change.is_noise = false;
    }
  }

 private:
  bool moved(uint64_t a, uint64_t b) const {
    return ratio(a, b) >= kLeastRatio * std::max(drift_, 1.0) ||
           ratio(a, b) <= std::min(drift_, 1.0) / kLeastRatio;
  }

  bool reaches(uint64_t time_ns, const Floor& floor) const {
    return time_ns >= floor.time_ns &&
           static_cast<double>(time_ns) >= floor.share * static_cast<double>(run_ns_);
  }

  bool self_time_changed(const Change& change) const {
    const ProfileRow& a = change.a;
    const ProfileRow& b = change.b;
    const auto [a_ns, b_ns] = own_times(change);
    const bool median_moved = moved(a.p50_ns, b.p50_ns) &&
                              distance(a.p50_ns, b.p50_ns) >= kMedianStepNs &&
                              (b.p50_ns > a.p50_ns) == (b_ns > a_ns);
    const Floor& floor = !has_many_calls(change) ? kFloorForFewCalls
                         : median_moved          ? kFloorIfMedianMoved
                                                 : kFloorForOutliers;
    return moved(a_ns, b_ns) && reaches(distance(a_ns, b_ns), floor);
  }

  std::vector<Change>& changes_;
  uint64_t run_ns_;
  double drift_ = 1;
};

std::vector<ProfileRow> rows_of(const Selection& selection, const Renumbering& numbers) {
  Profile profile;
  profile.add(selection, numbers);
  return profile.rows();
}

}  // namespace

Comparison compare(const Selection& a, const Selection& b) {
  Comparison comparison;
  comparison.timed = a.trace().has_durations && b.trace().has_durations;
  Renumbering numbers_a = comparison.catalog.add(a.trace().symbols.functions());
  Renumbering numbers_b = comparison.catalog.add(b.trace().symbols.functions());
  comparison.catalog.merge_unpaired(numbers_a, numbers_b);

  std::map<NameId, Change> by_name;
  for (const ProfileRow& row : rows_of(a, numbers_a)) {
    by_name[row.name] = {.a = row, .is_in_a = true};
    comparison.a_ns += row.self_ns;
  }
  for (const ProfileRow& row : rows_of(b, numbers_b)) {
    by_name[row.name].b = row;
    by_name[row.name].is_in_b = true;
    comparison.b_ns += row.self_ns;
  }
  for (auto& [name, change] : by_name) {
    change.name = name;
    const bool times_differ =
        change.a.self_ns != change.b.self_ns || change.a.total_ns != change.b.total_ns;
    if (change.a.calls != change.b.calls || (comparison.timed && times_differ)) {
      comparison.changes.push_back(change);
    }
  }
  if (comparison.timed) NoiseJudge(comparison).judge();
  return comparison;
}

}  // namespace ftrace::reader
