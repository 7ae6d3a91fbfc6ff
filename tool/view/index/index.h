// The index of a whole trace. It is built in the background, and answers for what it has so far.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "tool/reader/trace/labels.h"
#include "tool/reader/trace/selection.h"
#include "tool/view/index/activity.h"
#include "tool/view/index/parallel.h"
#include "tool/view/index/tape.h"
#include "tool/view/index/thread_index.h"

namespace ftrace::view {

class Index {
 public:
  // Chunks are made larger until the index takes no more than about this.
  static constexpr uint64_t kDefaultMemoryBytes = uint64_t{400} << 20;

  explicit Index(const reader::Selection& selection, uint64_t memory_bytes = kDefaultMemoryBytes);
  ~Index();

  const reader::Selection& selection() const { return selection_; }
  const reader::Trace& trace() const { return selection_.trace(); }
  const std::deque<ThreadIndex>& threads() const { return threads_; }
  const Activity& activity() const { return activity_; }
  // The size of the events in the trace.
  uint64_t event_bytes() const { return event_bytes_; }

  bool is_complete() const { return complete_; }
  // From 0 to 1.
  double progress() const;
  // Returns once the index is complete. After that it never changes, and needs no lock.
  void await(const Cancellation& cancellation = {}) const;
  // Sentences about flaws that were met in the events.
  std::vector<std::string> problems() const;

  // Once the index is complete, this tells apart the functions that ran and have the same name.
  std::string_view label(NameId function) const;
  std::optional<reader::SourcePlace> source(NameId function) const;

  // Sends the events of some chunks to the sink. The sink is told when a call that was already open
  // is left, and nothing of the calls that are still open at the end.
  template <typename Sink>
  void replay(Stretch stretch, Sink& sink) const;

 private:
  void build();
  void index_segments(ThreadIndex& thread, std::vector<ChunkFunction>& functions);
  void index_filtered(ThreadIndex& thread, std::vector<ChunkFunction>& functions, Tape& tape);
  void save_places();
  void make_labels();
  bool can_afford(size_t cost_bytes, uint64_t chunk_bytes) const;
  void note_problem(const std::string& problem);

  const reader::Selection& selection_;
  std::deque<ThreadIndex> threads_;
  Activity activity_;
  std::optional<Tape> tape_;
  uint64_t event_bytes_ = 0;
  uint64_t event_bytes_per_index_byte_ = 0;

  std::atomic<uint64_t> indexed_bytes_ = 0;
  std::atomic<bool> complete_ = false;
  mutable std::mutex mutex_;
  mutable std::condition_variable completion_;
  std::set<std::string> problems_;
  // Debug information is read on demand, by one thread at a time.
  mutable std::mutex debug_mutex_;
  std::optional<reader::Labels> labels_;
  Cancellation cancellation_;
  std::thread builder_;
};

template <typename Sink>
void Index::replay(Stretch stretch, Sink& sink) const {
  if (tape_) {
    for (const ChunkPlace& place : stretch.places) tape_->play(place, stretch.open, sink);
    return;
  }
  reader::Decoder decoder(trace(), *stretch.thread, sink);
  decoder.resume(stretch.places.front().bookmark, stretch.open);
  const uint64_t end_segment = stretch.places.back().end_segment;
  while (decoder.advance()) {
    if (decoder.is_between_segments() && decoder.segments_read() >= end_segment) return;
  }
}

}  // namespace ftrace::view
