#include "tool/view/query/search.h"

#include <algorithm>
#include <queue>

#include "tool/view/query/call_visitor.h"

namespace ftrace::view {
namespace {

constexpr char lower_case(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }
constexpr bool is_same_letter(char a, char b) { return lower_case(a) == lower_case(b); }

class Searcher {
 public:
  Searcher(const Index& index, std::string_view query, const Place& start, bool backwards,
           const Scope& scope)
      : index_(index),
        query_(query),
        start_(
            std::clamp(start, Place{scope.from_ns}, Place{std::max(scope.from_ns, scope.to_ns)})),
        backwards_(backwards),
        scope_(scope) {
    const reader::Symbols& symbols = index.trace().symbols;
    for (NameId name = 0; name < symbols.name_count(); name++) {
      name_matches_.push_back(text_matches(query, index.label(name)));
    }
  }

  // The threads' chunks are taken in order of time, so nothing far past the match is decoded.
  std::optional<Place> run(const Cancellation& cancellation) {
    for (uint32_t number = 0; number < index_.threads().size(); number++) {
      if (!scope_.has_thread(number)) continue;
      const ThreadIndex& thread = index_.threads()[number];
      enqueue(number, backwards_ ? thread.chunks_until(start_.time_ns) - 1
                                 : thread.first_chunk_from(start_.time_ns));
    }
    while (!queue_.empty() && (!best_ || queue_.top().order <= order_of(best_->time_ns))) {
      cancellation.check();
      const Step step = queue_.top();
      queue_.pop();
      scan(step.thread, step.chunk);
      enqueue(step.thread, backwards_ ? step.chunk - 1 : step.chunk + 1);
    }
    return best_;
  }

 private:
  struct Step {
    uint64_t order;
    uint32_t thread;
    size_t chunk;

    bool operator>(const Step& other) const { return order > other.order; }
  };

  uint64_t order_of(uint64_t time_ns) const { return backwards_ ? ~time_ns : time_ns; }

  // A chunk number that has wrapped below zero is out of range too.
  void enqueue(uint32_t thread, size_t number) {
    const std::vector<Chunk>& chunks = index_.threads()[thread].chunks;
    if (number >= chunks.size()) return;
    const Chunk& chunk = chunks[number];
    if (chunk.end_ns < scope_.from_ns || chunk.start_ns > scope_.to_ns) return;
    queue_.push({order_of(backwards_ ? chunk.end_ns : chunk.start_ns), thread, number});
  }

  bool would_be_best(const Place& place) const {
    if (place.time_ns < scope_.from_ns || place.time_ns >= scope_.to_ns) return false;
    if (backwards_) return place < start_ && (!best_ || place > *best_);
    return place >= start_ && (!best_ || place < *best_);
  }

  void scan(uint32_t thread, size_t number) {
    const Chunk& chunk = index_.threads()[thread].chunks[number];
    const auto is_sought = [&](const ChunkFunction& function) {
      return name_matches_[function.name];
    };
    if (!chunk.has_markers && !chunk.has_values && std::ranges::none_of(chunk.functions, is_sought))
      return;
    const auto on_call = [&](const Call& call) {
      const Place place = {call.start_ns, thread, kFirstCallRow + call.depth};
      const auto has_matching_values = [&] {
        return !call.values.empty() &&
               text_matches(query_, std::string(index_.label(call.name)) +
                                        reader::values_text(index_.trace().symbols, call.values));
      };
      if (call.began_here && would_be_best(place) &&
          (name_matches_[call.name] || has_matching_values()))
        best_ = place;
    };
    const auto on_marker = [&](const reader::Marker& marker, size_t /*open_calls*/) {
      const Place place = {marker.time_ns, thread, kMarkerRow};
      if (would_be_best(place) && text_matches(query_, label_of(marker))) best_ = place;
    };
    visit_chunk(index_, thread, number, on_call, on_marker);
  }

  const Index& index_;
  std::string_view query_;
  Place start_;
  bool backwards_;
  Scope scope_;
  std::vector<bool> name_matches_;
  std::priority_queue<Step, std::vector<Step>, std::greater<>> queue_;
  std::optional<Place> best_;
};

}  // namespace

bool text_matches(std::string_view query, std::string_view text) {
  while (!query.empty()) {
    const std::string_view piece = query.substr(0, query.find('*'));
    query.remove_prefix(std::min(piece.size() + 1, query.size()));
    const auto* found =
        std::search(text.begin(), text.end(), piece.begin(), piece.end(), is_same_letter);
    if (found == text.end() && !piece.empty()) return false;
    text.remove_prefix(found - text.begin() + piece.size());
  }
  return true;
}

std::optional<Place> search(const Index& index, std::string_view query, const Place& start,
                            bool backwards, const Scope& scope, const Cancellation& cancellation) {
  index.await(cancellation);
  return Searcher(index, query, start, backwards, scope).run(cancellation);
}

}  // namespace ftrace::view
