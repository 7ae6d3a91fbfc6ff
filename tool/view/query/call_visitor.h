// Turns a chunk's events into whole calls, with the ends of those that outlast the chunk.
#pragma once

#include <cstdint>
#include <vector>

#include "ftrace/base/bytes.h"
#include "tool/view/index/index.h"

namespace ftrace::view {

// A call is known by its thread, its depth and its start.
struct Call {
  uint32_t thread = 0;
  uint32_t depth = 0;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint64_t self_ns = 0;
  NameId name = 0;
  uint8_t flags = 0;
  bool is_outermost = false;        // none of its callers is timed
  bool began_here = false;          // in the chunk that was visited
  uint64_t left_out_before_ns = 0;  // in its thread
  uint64_t left_out_ns = 0;         // in the call
  // The values are valid only while the call is being visited.
  std::string_view values = {};

  uint64_t duration_ns() const { return end_ns - start_ns - left_out_ns; }
};

// A Call that owns its values, and so can be kept after the visit.
struct FoundCall : Call {
  explicit FoundCall(const Call& call) : Call(call), kept_values(call.values) { values = {}; }

  std::string kept_values;
};

template <typename OnCall, typename OnMarker>
class CallVisitor final : public reader::CallSink {
 public:
  CallVisitor(uint32_t thread, const std::vector<const LongCall*>& open, uint64_t left_out_ns,
              OnCall on_call, OnMarker on_marker)
      : thread_(thread), left_out_ns_(left_out_ns), on_call_(on_call), on_marker_(on_marker) {
    for (const LongCall* call : open) {
      enter(call->frame);
      open_.back().older = call;
      open_.back().left_out_before_ns = call->left_out_before_ns;
    }
  }

  void enter(const Frame& frame) override {
    const bool is_inside_timed = open_.back().is_inside_timed || is_timed(frame.origin);
    open_.push_back({.left_out_before_ns = left_out_ns_, .is_inside_timed = is_inside_timed});
  }

  void leave(const Frame& frame, uint64_t end_ns, reader::Exit exit) override {
    const Level level = open_.back();
    const uint64_t duration = end_ns - frame.start_ns;
    close(frame, level.older, end_ns,
          level.older != nullptr ? level.older->self_ns : duration - level.callees_ns,
          left_out_ns_ - level.left_out_before_ns, flags_of(frame.origin, exit));
    open_.back().callees_ns += duration;
  }

  void mark(const reader::Marker& marker) override { on_marker_(marker, open_.size() - 1); }
  void values(std::string_view record) override {
    if (open_.back().values_start == kNoValues) open_.back().values_start = values_.size();
    std::string whole;
    reader::add_values(whole, record);
    values_ += whole;
  }
  void gap(const reader::Gap& gap) override {
    open_.back().callees_ns += gap.end_ns - gap.start_ns;
  }
  void wait(const reader::Wait& wait) override {
    open_.back().callees_ns += wait.left_out_ns();
    left_out_ns_ += wait.left_out_ns();
  }

  // `open` are the long calls at the chunk's end. They match the open frames unless the file has
  // been overwritten since it was indexed.
  void finish(const std::vector<const LongCall*>& open) {
    while (open_.size() > 1 && open_.size() - 1 <= open.size()) {
      const LongCall& call = *open[open_.size() - 2];
      close(call.frame, &call, call.end_ns, call.self_ns, call.left_out_ns, call.flags);
    }
  }

 private:
  static constexpr size_t kNoValues = SIZE_MAX;

  struct Level {
    uint64_t callees_ns = 0;
    uint64_t left_out_before_ns = 0;
    const LongCall* older = nullptr;  // set if it began in an earlier chunk
    bool is_inside_timed = false;
    size_t values_start = kNoValues;  // in values_
  };

  void close(const Frame& frame, const LongCall* whole, uint64_t end_ns, uint64_t self_ns,
             uint64_t left_out_ns, uint8_t flags) {
    const Level level = open_.back();
    open_.pop_back();
    on_call_(Call{
        thread_, static_cast<uint32_t>(open_.size() - 1), frame.start_ns, end_ns, self_ns,
        frame.name, flags, !open_.back().is_inside_timed, level.older == nullptr,
        level.left_out_before_ns, left_out_ns,
        whole != nullptr ? std::string_view(whole->values) : tail(values_, level.values_start)});
    if (level.values_start != kNoValues) values_.resize(level.values_start);
  }

  uint32_t thread_;
  uint64_t left_out_ns_;
  OnCall on_call_;
  OnMarker on_marker_;
  std::vector<Level> open_ = {Level()};  // the first stands for the thread
  std::string values_;                   // those of the open calls, one call after another
};

// Calls on_call(call) for each call that is open at some time in the chunk, callees before their
// callers, and on_marker(marker, number of open calls) for each marker.
template <typename OnCall, typename OnMarker>
void visit_chunk(const Index& index, uint32_t thread_number, size_t chunk_number, OnCall on_call,
                 OnMarker on_marker) {
  const ThreadIndex& thread = index.threads()[thread_number];
  const Chunk& chunk = thread.chunks[chunk_number];
  CallVisitor visitor(thread_number, thread.chain_to(chunk.open_at_start),
                      chunk.waits_before.left_out_ns, on_call, on_marker);
  index.replay(thread.stretch(chunk_number, chunk_number), visitor);
  visitor.finish(thread.chain_to(chunk.open_at_end));
}

template <typename OnCall>
void visit_chunk(const Index& index, uint32_t thread_number, size_t chunk_number, OnCall on_call) {
  visit_chunk(index, thread_number, chunk_number, on_call, [](const reader::Marker&, size_t) {});
}

}  // namespace ftrace::view
