// What the viewer keeps in memory of one thread. The events stay on disk, cut into chunks that can
// each be decoded alone. The index says where a chunk begins, which functions it calls, and how it
// looks from far away.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <shared_mutex>
#include <string>
#include <vector>

#include "tool/reader/trace/decoder.h"
#include "tool/reader/trace/saved_places.h"

namespace ftrace::view {

using reader::Frame;
using reader::NameId;

// The rows of a thread's timeline. The calls at depth N are in row kFirstCallRow + N, where the
// depth counts the frames that are shown around a call.
inline constexpr uint32_t kMarkerRow = 0;
inline constexpr uint32_t kGapRow = 1;
// Each kind of wait that has a length has a row, in the order of WaitKind.
inline constexpr uint32_t kFirstWaitRow = 2;
inline constexpr uint32_t kFirstCallRow = 6;

constexpr uint32_t row_of(reader::WaitKind kind) {
  return kFirstWaitRow - 1 + static_cast<uint32_t>(kind);
}
static_assert(row_of(reader::WaitKind::kUnmeasured) == kFirstWaitRow &&
              row_of(reader::WaitKind::kTracer) + 1 == kFirstCallRow);

// The spans of markers and gaps are named by a text, and not by a function.
constexpr bool has_labels(size_t row) { return row < kFirstWaitRow; }

// A sum of one thread's waits.
struct WaitTotals {
  reader::Waits waits = {};
  uint64_t tracer_ns = 0;
  uint64_t left_out_ns = 0;  // of every duration

  void add(const reader::Wait& wait) {
    waits.add(wait);
    tracer_ns += wait.kind == reader::WaitKind::kTracer ? wait.length() : 0;
    left_out_ns += wait.left_out_ns();
  }
  WaitTotals since(const WaitTotals& earlier) const {
    return {waits.since(earlier.waits), tracer_ns - earlier.tracer_ns,
            left_out_ns - earlier.left_out_ns};
  }
};

// What is unusual about a call. page/model.ts has the same numbers.
enum CallFlag : uint8_t {
  kUnfinished = 1,
  kUnwound = 2,
  kEndUnseen = 4,
  kContinued = 8,  // its entry is not here, so it does not count as a call
  kUntimed = 16,   // it only shows who the callers were
};

constexpr uint8_t flags_of(reader::Origin origin, reader::Exit exit) {
  using reader::Exit;
  if (!is_timed(origin)) return kUntimed;
  return (origin != reader::Origin::kCalled ? kContinued : 0) |
         (exit == Exit::kUnfinished ? kUnfinished : 0) | (is_imprecise(exit) ? kUnwound : 0) |
         (exit == Exit::kUnseen || exit == Exit::kPastWindow ? kEndUnseen : 0);
}

// One long call, or all of a row's calls that begin and end within one chunk. The two totals
// include the row's earlier runs, so a subtraction adds up any stretch of them.
struct Run {
  uint64_t start_ns;
  uint64_t end_ns;
  uint64_t total_busy_ns;  // the durations, which lack the waits that are left out
  uint64_t total_calls;
  NameId name;  // of the longest call; in the rows of markers and gaps, an index into `labels`
  uint32_t chunk : 27;
  uint32_t flags : 5;  // of the last call; for a gap, its cause
};

inline constexpr uint32_t kNoLongCall = UINT32_MAX;

// A call that is open where a chunk ends.
struct LongCall {
  Frame frame;
  uint64_t end_ns;
  uint64_t self_ns;
  uint64_t left_out_before_ns;  // in its thread
  uint64_t left_out_ns;         // in the call
  uint32_t caller;
  uint8_t flags;
  std::string values = {};

  uint64_t duration_ns() const { return end_ns - frame.start_ns - left_out_ns; }
};

// Bit N stands for the durations that take N bits, and the last bit for all longer ones too.
constexpr uint32_t octave_bit(uint64_t duration_ns) {
  return uint32_t{1} << std::min<int>(std::bit_width(duration_ns), 31);
}

// The calls of one function that begin in a chunk.
struct ChunkFunction {
  NameId name = 0;
  uint32_t octaves = 0;
  uint32_t longest_ns = 0;  // UINT32_MAX stands for that or more

  void add(uint64_t duration_ns) {
    octaves |= octave_bit(duration_ns);
    longest_ns = std::max<uint64_t>(longest_ns, std::min<uint64_t>(duration_ns, UINT32_MAX));
  }
};

// Where a chunk's events are: in the trace's own segments, or if filters apply, on the tape.
struct ChunkPlace {
  reader::Bookmark bookmark = {};
  uint64_t end_segment = 0;
  uint64_t tape_offset = 0;
  uint64_t bytes = 0;
};

struct Chunk {
  ChunkPlace place;
  uint64_t start_ns = 0;  // where the chunk before it ended
  uint64_t end_ns = 0;    // the time of its last event
  // The innermost long calls that are open at its start and at its end.
  uint32_t open_at_start = kNoLongCall;
  uint32_t open_at_end = kNoLongCall;
  bool has_markers = false;
  bool has_values = false;  // for some call that begins here
  WaitTotals waits_before = {};
  std::vector<ChunkFunction> functions = {};  // in order of name

  // Returns null if no call of the function begins here.
  const ChunkFunction* find(NameId name) const {
    const auto found = std::ranges::lower_bound(functions, name, {}, &ChunkFunction::name);
    return found != functions.end() && found->name == name ? &*found : nullptr;
  }
};

// All that it takes to decode some chunks. It is a copy, so it needs no lock.
struct Stretch {
  const reader::Thread* thread;
  std::vector<Frame> open;  // at its start
  std::vector<ChunkPlace> places;
};

struct ThreadIndex {
  const reader::Thread* thread = nullptr;
  // The indexer holds this while it adds a chunk. A query holds it shared while it reads the fields
  // below.
  mutable std::shared_mutex mutex;

  std::vector<Chunk> chunks;
  std::deque<LongCall> long_calls;
  std::vector<std::vector<Run>> rows;
  std::vector<std::string> labels;
  std::vector<reader::SavedPlace> places;  // for the cache of --from
  uint64_t calls = 0;
  bool complete = false;

  // The long calls from the outermost to `innermost`.
  std::vector<const LongCall*> chain_to(uint32_t innermost) const {
    std::vector<const LongCall*> chain;
    for (uint32_t id = innermost; id != kNoLongCall; id = long_calls[id].caller) {
      chain.push_back(&long_calls[id]);
    }
    std::ranges::reverse(chain);
    return chain;
  }

  Stretch stretch(size_t first, size_t last) const;

  // The first chunk that may have an event at this time or later.
  size_t first_chunk_from(uint64_t time_ns) const {
    return std::ranges::lower_bound(chunks, time_ns, {}, &Chunk::end_ns) - chunks.begin();
  }
  // The end of the chunks that may have an event at this time or earlier.
  size_t chunks_until(uint64_t time_ns) const {
    return std::ranges::upper_bound(chunks, time_ns, {}, &Chunk::start_ns) - chunks.begin();
  }
};

// What the timeline writes beside a marker, and in a gap.
std::string label_of(const reader::Marker& marker);
std::string label_of(const reader::Gap& gap);

}  // namespace ftrace::view
