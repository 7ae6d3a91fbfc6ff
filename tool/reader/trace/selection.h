// A trace as the command line's filters leave it: which threads, and which of their calls.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tool/reader/trace/decoder.h"
#include "tool/reader/trace/filters.h"
#include "tool/reader/trace/trace.h"
#include "tool/reader/trace/window.h"

namespace ftrace::reader {

// Each string is a comma-separated list of globs.
struct Filters {
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::vector<std::string> under;
  std::vector<std::string> threads;  // ids or names
  uint64_t depth = UINT64_MAX;
  uint64_t min_ns = 0;
  Window window;
};

class Selection {
 public:
  // Warns of a glob that matches no function. Throws if the filters cannot apply.
  Selection(std::unique_ptr<Trace> trace, Filters filters);

  const Trace& trace() const { return *trace_; }
  std::string_view name(NameId id) const { return trace_->symbols.name(id); }
  const std::vector<const Thread*>& threads() const { return threads_; }
  bool is_filtered() const {
    return !verdicts_.empty() || filters_.min_ns != 0 || !filters_.threads.empty() ||
           !window().is_everything();
  }
  const Window& window() const { return filters_.window; }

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

  void check_window() const;
  void judge_names();
  void choose_threads();

  std::unique_ptr<Trace> trace_;
  Filters filters_;
  std::vector<NameVerdict> verdicts_;  // empty if no ScopeFilter is needed
  std::vector<const Thread*> threads_;
  mutable bool warned_of_damage_ = false;
  mutable bool warned_of_unnamed_ = false;
};

// Sends one thread's events to a sink a few at a time, so that threads can be interleaved.
class Playback {
 public:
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
  // False if there are no filters.
  bool start_filtered(const Thread& thread, CallSink& sink, const Window& window);

  const Selection& selection_;
  uint64_t last_needed_ns_ = UINT64_MAX;
  std::optional<WindowFilter> window_filter_;
  std::optional<DurationFilter> duration_filter_;
  std::optional<ScopeFilter> scope_filter_;
  std::optional<Decoder> decoder_;  // always there
};

template <typename Sink>
void Selection::play(const Thread& thread, Sink& sink, const Window& window) const {
  Playback playback(*this, thread, sink, window);
  while (playback.advance()) {
  }
}

}  // namespace ftrace::reader
