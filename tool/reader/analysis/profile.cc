#include "tool/reader/analysis/profile.h"

#include <algorithm>

#include "tool/reader/analysis/left_out.h"

namespace ftrace::reader {

class Profile::Profiler final : public CallSink {
 public:
  Profiler(Profile& profile, const Selection& selection, const Renumbering& numbers)
      : profile_(profile), selection_(selection) {
    const Symbols& symbols = selection.trace().symbols;
    for (SymbolId id = 0; id < symbols.symbol_count(); id++) {
      figures_.push_back(&profile.figures_[numbers[symbols.symbol(id).name]]);
    }
  }

  void enter(const Frame& frame) override { enter_as(frame, figures_[frame.symbol]); }

  void enter_as(const Frame& frame, Figures* figures) {
    charge_until(frame.start_ns);
    open_.push_back({innermost_, left_out_ns_});
    innermost_ = is_timed(frame.origin) ? figures : &nobody_;
    innermost_->open_frames++;
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    Figures& figures = *innermost_;
    if (is_imprecise(exit)) {
      figures.ends_not_seen++;
      profile_.has_yields_ |= exit == Exit::kSuspended;
      figures.doubtful_ns += end_ns - charged_ns_;
    }
    charge_until(end_ns);
    const auto [caller, left_out_before_ns] = open_.back();
    open_.pop_back();
    innermost_ = caller;
    const uint64_t duration = end_ns - frame.start_ns - (left_out_ns_ - left_out_before_ns);
    figures.open_frames--;
    figures.total_ns += figures.open_frames == 0 ? duration : 0;
    if (frame.origin != Origin::kCalled) [[unlikely]] {
      figures.was_continued = true;
      return;
    }
    figures.calls++;
    if (exit == Exit::kReturned) [[likely]]
      return figures.durations.add(duration);
    const Trace& trace = selection_.trace();
    const WholeCall* whole = trace.yielding_calls.find(frame, exit);
    const uint64_t room_ns = selection_.window().to_ns - frame.start_ns;
    figures.durations.add(whole ? std::min(whole->duration_ns(trace.basis), room_ns) : duration);
    if ((whole ? whole->exit : exit) == Exit::kUnfinished) profile_.unfinished_calls_++;
  }

  // A gap counts as no function's self time, because it is not known what ran in it.
  void gap(const Gap& gap) override {
    charge_until(gap.start_ns);
    charged_ns_ = gap.end_ns;
  }

  void wait(const Wait& wait) override {
    innermost_->self_waits.add(wait);
    charged_ns_ += wait.left_out_ns();
    left_out_ns_ += wait.left_out_ns();
  }

 private:
  struct OpenFrame {
    Figures* caller;
    uint64_t left_out_before_ns;
  };

  void charge_until(uint64_t time_ns) {
    innermost_->self_ns += time_ns - charged_ns_;
    charged_ns_ = time_ns;
  }

  Profile& profile_;
  const Selection& selection_;
  std::vector<Figures*> figures_;  // by SymbolId, which spares each entry a look-up
  Figures nobody_;                 // takes the time outside calls, and is never reported
  Figures* innermost_ = &nobody_;
  std::vector<OpenFrame> open_;
  uint64_t left_out_ns_ = 0;
  uint64_t charged_ns_ = 0;
};

// Gives a call's figures to the row of its value.
class Profile::Splitter final : public CallSink {
 public:
  Splitter(std::deque<Figures>& figures, Scout& rows, Profiler& next)
      : figures_(figures), rows_(rows), next_(next) {}

  void enter(const Frame& frame) override {
    const std::optional<uint64_t> row = rows_.answer_for(frame);
    if (!row) return next_.enter(frame);
    if (*row >= figures_.size()) figures_.resize(*row + 1);
    next_.enter_as(frame, &figures_[*row]);
  }
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    next_.leave(frame, end_ns, exit);
  }
  void gap(const Gap& gap) override { next_.gap(gap); }
  void wait(const Wait& wait) override { next_.wait(wait); }

 private:
  std::deque<Figures>& figures_;
  Scout& rows_;
  Profiler& next_;
};

void Profile::add(const Selection& selection, const Renumbering& numbers, ValueRows* values) {
  timed_ = timed_ && selection.trace().has_durations;
  has_waits_ = has_waits_ && selection.trace().has_waits;
  basis_ = selection.trace().basis;
  figures_.resize(std::max<size_t>(figures_.size(), std::ranges::max(numbers) + 1));
  for (const auto& [name, more] : left_out_of(selection))
    figures_[numbers[name]].left_out.add(more);
  Profiler profiler(*this, selection, numbers);
  values_ = values;
  if (values != nullptr) values->begin_trace(selection, numbers);
  for (const Thread* thread : selection.begin_pass()) {
    if (values == nullptr) {
      selection.play(*thread, profiler);
      continue;
    }
    Scout scout = values->scout(selection, *thread);
    Splitter splitter(value_figures_, scout, profiler);
    selection.play(*thread, splitter);
  }
}

std::vector<ProfileRow> Profile::rows() const {
  std::vector<ProfileRow> rows;
  for (size_t i = 0; i < (values_ != nullptr ? value_figures_.size() : figures_.size()); i++) {
    const Figures& figures = values_ != nullptr ? value_figures_[i] : figures_[i];
    const bool has_estimate = figures.left_out.is_partial() && !figures.left_out.is_unknown();
    if (figures.calls == 0 && !figures.was_continued && !has_estimate) continue;
    ProfileRow& row = rows.emplace_back();
    row.value = values_ != nullptr ? &values_->rows()[i] : nullptr;
    row.name = row.value != nullptr ? row.value->function : i;
    row.calls = figures.calls;
    row.left_out = figures_[row.name].left_out;
    if (row.value != nullptr) row.left_out.ns = recording::LeftOut::kUnknown;
    row.timed = timed_;
    if (!timed_) continue;
    row.total_ns = figures.total_ns;
    row.self_ns = figures.self_ns;
    row.p50_ns = figures.durations.percentile(50);
    row.p99_ns = figures.durations.percentile(99);
    row.max_ns = figures.durations.max();
    row.ends_not_seen = figures.ends_not_seen;
    row.doubtful_ns = figures.doubtful_ns;
    if (has_waits_) row.self_waits = figures.self_waits;
    row.self_cpu_ns = figures.self_waits.cpu_ns(row.self_ns, basis_);
  }
  return rows;
}

}  // namespace ftrace::reader
