#include "tool/view/query/calls.h"

#include <algorithm>
#include <tuple>

#include "tool/view/query/waits.h"

namespace ftrace::view {
namespace {

constexpr size_t kMaxCallers = 200;
constexpr size_t kMaxMarkers = 20;
// These keep a click quick, in a trace with no clock and in a call that lasts the whole run.
constexpr size_t kMaxChunksAtOneTime = 4;
constexpr size_t kMaxChunksForMarkers = 64;
// The index cannot say where the longest calls of a crowded bin are, and they are all much alike.
constexpr uint64_t kMaxBytesForOneBin = 64 << 20;

std::vector<FoundCall> stack_at(const Index& index, uint32_t thread_number, uint64_t time_ns,
                                uint32_t depth) {
  const ThreadIndex& thread = index.threads()[thread_number];
  const size_t first = thread.first_chunk_from(time_ns);
  const size_t end = std::min(thread.chunks_until(time_ns), first + kMaxChunksAtOneTime);
  std::vector<FoundCall> open;
  for (size_t chunk = first; chunk < end; chunk++) {
    visit_chunk(index, thread_number, chunk, [&](const Call& call) {
      if (call.start_ns <= time_ns && time_ns <= call.end_ns && call.depth <= depth) {
        open.emplace_back(call);
      }
    });
  }
  // Where one call ends as the next begins, the one that begins is meant.
  const auto chosen = std::ranges::max_element(open, {}, [&](const Call& call) {
    return std::tuple(call.start_ns == time_ns || call.end_ns > time_ns, call.depth, call.end_ns);
  });
  std::vector<FoundCall> stack;
  for (auto call = chosen; call != open.end() && stack.size() <= kMaxCallers; ++call) {
    if (stack.empty() || call->depth + 1 == stack.back().depth) stack.push_back(*call);
  }
  return stack;
}

void add_markers(const Index& index, const Call& call, CallDetail& detail) {
  const ThreadIndex& thread = index.threads()[call.thread];
  const auto add = [&](const reader::Marker& marker, size_t open_calls) {
    if (open_calls != call.depth + 1) return;
    if (marker.time_ns < call.start_ns || marker.time_ns > call.end_ns) return;
    if (detail.markers.size() == kMaxMarkers) {
      detail.has_more_markers = true;
    } else {
      detail.markers.push_back({marker.time_ns, label_of(marker)});
    }
  };
  const size_t end = thread.chunks_until(call.end_ns);
  size_t visited = 0;
  for (size_t i = thread.first_chunk_from(call.start_ns); i < end && !detail.has_more_markers;
       i++) {
    if (!thread.chunks[i].has_markers) continue;
    if (visited++ == kMaxChunksForMarkers) {
      detail.has_more_markers = true;
    } else {
      visit_chunk(
          index, call.thread, i, [](const Call&) {}, add);
    }
  }
}

// A chunk that may hold a matching call.
struct Candidate {
  uint64_t longest_ns;  // no call in it is longer
  uint32_t thread;
  uint32_t chunk;
};

std::vector<Candidate> find_candidates(const Index& index, const CallQuery& query) {
  const uint32_t highest = octave_bit(query.below_ns - 1);
  const uint32_t octaves = (highest | (highest - 1)) & ~(octave_bit(query.at_least_ns) - 1);
  std::vector<Candidate> candidates;
  for (uint32_t number = 0; number < index.threads().size(); number++) {
    if (!query.scope.has_thread(number)) continue;
    const ThreadIndex& thread = index.threads()[number];
    const size_t end = thread.chunks_until(query.scope.to_ns);
    const std::vector<const LongCall*> open_at_end =
        thread.chain_to(end != 0 ? thread.chunks[end - 1].open_at_start : kNoLongCall);
    for (uint32_t i = thread.first_chunk_from(query.scope.from_ns); i < end; i++) {
      const Chunk& chunk = thread.chunks[i];
      std::span<const ChunkFunction> functions = chunk.functions;
      if (query.function) {
        const ChunkFunction* function = chunk.find(*query.function);
        functions = {function, function != nullptr ? 1U : 0U};
      }
      std::optional<uint64_t> longest_ns;
      // The end of the range may shorten a call into any lower octave.
      const auto next_cut =
          std::ranges::lower_bound(open_at_end, chunk.start_ns, {},
                                   [](const LongCall* call) { return call->frame.start_ns; });
      const bool may_be_cut = query.scope.to_ns != UINT64_MAX &&
                              (i + 1 == end || (next_cut != open_at_end.end() &&
                                                (*next_cut)->frame.start_ns <= chunk.end_ns));
      for (const ChunkFunction& function : functions) {
        const uint64_t bound = function.longest_ns == UINT32_MAX ? UINT64_MAX : function.longest_ns;
        if (bound >= query.at_least_ns && ((function.octaves & octaves) != 0 || may_be_cut)) {
          longest_ns = std::max(longest_ns.value_or(0), bound);
        }
      }
      if (longest_ns) candidates.push_back({*longest_ns, number, i});
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::longest_ns);
  return candidates;
}

// `left_out_by_end` gives the time that the call's thread has left out up to the end of the range.
template <typename LeftOut>
bool matches(const CallQuery& query, const Call& call, LeftOut left_out_by_end) {
  if (query.function ? call.name != *query.function : !call.is_outermost) return false;
  const uint8_t excluded = query.function ? kUntimed | kContinued : kUntimed;
  if (!call.began_here || (call.flags & excluded) != 0) return false;
  if (call.start_ns < query.scope.from_ns || call.start_ns >= query.scope.to_ns) return false;
  const uint64_t duration =
      call.end_ns <= query.scope.to_ns
          ? call.duration_ns()
          : query.scope.to_ns - call.start_ns - (left_out_by_end() - call.left_out_before_ns);
  return duration >= query.at_least_ns && duration < query.below_ns;
}

bool is_longer(const Call& a, const Call& b) {
  return std::tuple(b.duration_ns(), a.start_ns, a.thread, a.depth) <
         std::tuple(a.duration_ns(), b.start_ns, b.thread, b.depth);
}

}  // namespace

CallDetail describe_call(const Index& index, uint32_t thread, uint64_t time_ns, uint32_t depth) {
  const std::shared_lock lock(index.threads().at(thread).mutex);
  CallDetail detail = {.stack = stack_at(index, thread, time_ns, depth), .markers = {}};
  if (detail.stack.empty()) return detail;
  const Call& call = detail.stack.front();
  add_markers(index, call, detail);
  if (index.trace().has_waits && (call.flags & kUntimed) == 0) {
    const auto until = [&](uint64_t ns) { return waits_until(index, index.threads()[thread], ns); };
    detail.waits = until(call.end_ns).since(until(call.start_ns));
  }
  return detail;
}

std::vector<FoundCall> find_calls(const Index& index, const CallQuery& query,
                                  const Cancellation& cancellation) {
  index.await(cancellation);
  if (query.limit == 0 || query.at_least_ns >= query.below_ns) return {};
  std::vector<FoundCall> found;  // a heap, with the shortest call on top
  std::vector<std::optional<uint64_t>> left_out(index.threads().size());
  uint64_t bytes = 0;
  for (const Candidate& candidate : find_candidates(index, query)) {
    cancellation.check();
    const bool is_spent = query.below_ns != UINT64_MAX && bytes >= kMaxBytesForOneBin;
    if (found.size() == query.limit &&
        (is_spent || candidate.longest_ns <= found.front().duration_ns())) {
      break;
    }
    bytes += index.threads()[candidate.thread].chunks[candidate.chunk].place.bytes;
    const auto left_out_by_end = [&] {
      std::optional<uint64_t>& known = left_out[candidate.thread];
      if (!known)
        known =
            waits_until(index, index.threads()[candidate.thread], query.scope.to_ns).left_out_ns;
      return *known;
    };
    visit_chunk(index, candidate.thread, candidate.chunk, [&](const Call& call) {
      if (!matches(query, call, left_out_by_end)) return;
      if (found.size() == query.limit) {
        if (!is_longer(call, found.front())) return;
        std::ranges::pop_heap(found, is_longer);
        found.pop_back();
      }
      found.emplace_back(call);
      std::ranges::push_heap(found, is_longer);
    });
  }
  std::ranges::sort_heap(found, is_longer);
  return found;
}

}  // namespace ftrace::view
