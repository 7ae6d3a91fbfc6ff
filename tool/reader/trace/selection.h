// A trace as the command line's filters leave it: which threads, and which of their calls.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tool/reader/trace/decoder.h"
#include "tool/reader/trace/filters.h"
#include "tool/reader/trace/matching.h"
#include "tool/reader/trace/saved_places.h"
#include "tool/reader/trace/trace.h"
#include "tool/reader/trace/value_gatherer.h"
#include "tool/reader/trace/value_query.h"
#include "tool/reader/trace/values.h"
#include "tool/reader/trace/window.h"

namespace ftrace::reader {

struct SlowFilter {
  std::string globs;
  uint64_t threshold_ns;
};

struct Filters {
  GlobLists only;
  GlobLists skip;
  GlobLists under;
  GlobLists sources;
  GlobLists skipped_sources;
  GlobLists modules;
  GlobLists threads;  // ids or names
  std::vector<SlowFilter> slow;
  std::vector<values::ConditionFlag> where;
  uint64_t depth = UINT64_MAX;
  uint64_t min_ns = 0;
  Window window;
  NameStyle names = NameStyle::kShort;
  TimeBasis basis = TimeBasis::kWall;
  // Reading is quicker if the frames need not have their values.
  bool needs_values = true;
  // One of several traces need not have any of the threads.
  bool needs_a_thread = true;
};

class Selection {
 public:
  // Warns of a glob that matches no function. Throws if the filters cannot apply.
  Selection(std::unique_ptr<Trace> trace, Filters filters);

  const Trace& trace() const { return *trace_; }
  // In the style that was asked for.
  std::string_view name(NameId id) const {
    return full_names_.empty() ? trace_->symbols.name(id) : full_names_[id];
  }
  NameStyle name_style() const { return filters_.names; }
  const std::vector<const Thread*>& threads() const { return threads_; }
  bool is_filtered() const { return filters_calls() || !filters_.threads.empty(); }
  // Whether a thread's events may differ from what a Decoder gives.
  bool filters_calls() const {
    return !verdicts_.empty() || filters_.min_ns != 0 || !window().is_everything();
  }
  // Whether the calls and their durations are those that the runtime saw.
  bool is_as_recorded() const { return !is_filtered() && filters_.basis == TimeBasis::kWall; }
  const Window& window() const { return filters_.window; }
  // False if the filters hide this code wherever it is called.
  bool is_traced(SymbolId symbol) const { return verdicts_.empty() || verdicts_[symbol].is_traced; }
  // Whether each function has either all of its calls in the window, or none.
  bool chooses_only_by_function() const {
    return filters_.under.empty() && filters_.where.empty() && filters_.depth == UINT64_MAX &&
           !has_min();
  }
  bool has_min() const { return filters_.min_ns != 0; }
  bool searches_slow_calls() const { return !filters_.slow.empty() || trace_->keeps_meanwhile(); }
  const std::map<NameId, uint64_t>& slow_thresholds() const { return slow_thresholds_; }

  // Starts a progress line for one pass over the threads, and returns them.
  const std::vector<const Thread*>& begin_pass() const;
  // Sends all of one thread's events to the sink.
  template <typename Sink>
  void play(const Thread& thread, Sink& sink) const {
    play(thread, sink, window());
  }
  // The same, with another window in place of the selection's.
  template <typename Sink>
  void play(const Thread& thread, Sink& sink, const Window& window) const;

 private:
  friend class Playback;

  void choose_basis();
  void check_window() const;
  void find_slow_thresholds();
  void resolve_conditions();
  bool meets_conditions(const Frame& frame) const;
  void judge_names();
  void choose_threads();

  std::unique_ptr<Trace> trace_;
  Filters filters_;
  std::vector<NameVerdict> verdicts_;  // by SymbolId; empty if no ScopeFilter is needed
  std::map<NameId, uint64_t> slow_thresholds_;
  std::vector<std::pair<ValueQuery, values::Condition>> conditions_;
  std::vector<bool> has_condition_;  // by NameId
  std::vector<std::string> full_names_;
  std::vector<const Thread*> threads_;
  SavedPlaces places_;
  mutable bool warned_of_damage_ = false;
  mutable bool warned_of_unnamed_ = false;
};

// Sends one thread's events to a sink a few at a time, so that threads can be interleaved.
class Playback {
 public:
  // Whether a sink that needs values gets the events before or after the filters.
  enum class Stage { kBeforeFilters, kAfterFilters };

  Playback(const Selection& selection, const Thread& thread, CallSink& sink, const Window& window,
           Stage stage);
  template <typename Sink>
  Playback(const Selection& selection, const Thread& thread, Sink& sink)
      : Playback(selection, thread, sink, selection.window()) {}
  template <typename Sink>
  Playback(const Selection& selection, const Thread& thread, Sink& sink, const Window& window)
      : selection_(selection) {
    if (!start_filtered(thread, sink, window)) decoder_.emplace(selection.trace(), thread, sink);
  }
  Playback(const Playback&) = delete;
  Playback& operator=(const Playback&) = delete;

  // As the Decoder's.
  bool advance(uint64_t deadline_ns = kNoDeadline);
  uint64_t next_ns() const { return decoder_->next_ns(); }

 private:
  // False if there are neither filters nor values.
  bool start_filtered(const Thread& thread, CallSink& sink, const Window& window);
  // Returns the first of the filters that lead to the sink.
  CallSink& add_filters(const Thread& thread, CallSink& sink, const Window& window);
  void start(const Thread& thread, CallSink& first, const Window& window);

  const Selection& selection_;
  uint64_t last_needed_ns_ = UINT64_MAX;
  std::optional<WindowFilter> window_filter_;
  std::optional<DurationFilter> duration_filter_;
  std::optional<ScopeFilter> scope_filter_;
  std::optional<ValueGatherer> value_gatherer_;
  std::optional<Decoder> decoder_;  // always there
};

template <typename Sink>
void Selection::play(const Thread& thread, Sink& sink, const Window& window) const {
  Playback playback(*this, thread, sink, window);
  while (playback.advance()) {
  }
}

}  // namespace ftrace::reader
