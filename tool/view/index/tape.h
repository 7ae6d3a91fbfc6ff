// Holds the events that pass the command line's filters, in a temporary file. A filter cannot start
// in the middle of a thread, so the viewer runs the filters once and later decodes their result.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "tool/reader/io/byte_store.h"
#include "tool/view/index/thread_index.h"

namespace ftrace::view {

class Tape {
 public:
  ChunkPlace append(std::string_view events);
  // Sends a chunk's events to the sink. `open` are the frames that are open at its start, and are
  // those at its end afterwards.
  void play(const ChunkPlace& place, std::vector<Frame>& open, reader::CallSink& sink) const;

 private:
  mutable std::mutex mutex_;
  reader::Spool spool_;
};

// Encodes one thread's events, and passes them on to `next`.
class TapeWriter final : public reader::CallSink {
 public:
  TapeWriter(Tape& tape, reader::CallSink& next) : tape_(tape), next_(next) {}

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, reader::Exit exit) override;
  void mark(const reader::Marker& marker) override;
  void gap(const reader::Gap& gap) override;
  void wait(const reader::Wait& wait) override;

  size_t pending_bytes() const { return pending_.size(); }
  const std::vector<Frame>& open_frames() const { return open_; }
  // Puts the pending events on the tape, as one chunk.
  ChunkPlace flush();

 private:
  void put(uint64_t number);
  void put_event(uint32_t kind, uint32_t detail, uint64_t time_ns);
  void put_values(const Frame& frame);

  Tape& tape_;
  reader::CallSink& next_;
  std::string pending_;
  std::vector<Frame> open_;
  std::vector<size_t> values_bytes_;  // on the tape, for each of those
  uint64_t time_ns_ = 0;
};

}  // namespace ftrace::view
