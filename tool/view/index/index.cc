#include "tool/view/index/index.h"

#include <chrono>

#include "tool/reader/io/messages.h"
#include "tool/view/index/indexer.h"

namespace ftrace::view {
namespace {

// A chunk on the tape is about as large as a recording's block.
constexpr size_t kTapeChunkBytes = 48 << 10;

// These keep the places that are saved for --from far smaller than the recording.
constexpr uint64_t kLeastBytesBetweenPlaces = 512 << 10;
constexpr uint64_t kMostPlaces = 4096;
constexpr uint64_t kEventBytesPerSavedByte = 500;

uint64_t bytes_of(std::span<const reader::Segment> segments) {
  uint64_t bytes = 0;
  for (const reader::Segment& segment : segments) bytes += segment.bytes;
  return bytes;
}

reader::SavedPlace place_to_save(const reader::Decoder& decoder, const Indexer& indexer) {
  reader::SavedPlace place = {decoder.bookmark(), {}};
  for (const Frame& frame : decoder.open_frames()) {
    place.values.emplace_back(indexer.values_at(place.open.size()));
    place.open.push_back(frame);
  }
  return place;
}

Activity no_activity_yet(const reader::Selection& selection) {
  uint64_t from_ns = UINT64_MAX;
  uint64_t to_ns = 0;
  for (const reader::Thread* thread : selection.threads()) {
    const uint64_t ticks = thread->segments.front().start_ticks;
    from_ns = std::min(from_ns, selection.trace().time.nanoseconds_at(ticks));
    to_ns = std::max(to_ns, thread->process->end_ns);
  }
  const reader::Window& window = selection.window();
  return {std::max(std::min(from_ns, to_ns), window.from_ns), std::min(to_ns, window.to_ns)};
}

}  // namespace

Index::Index(const reader::Selection& selection, uint64_t memory_bytes)
    : selection_(selection), activity_(no_activity_yet(selection)) {
  for (const reader::Thread* thread : selection.threads()) {
    threads_.emplace_back().thread = thread;
    event_bytes_ += bytes_of(thread->segments);
  }
  event_bytes_per_index_byte_ = event_bytes_ / memory_bytes + 1;
  if (selection.filters_calls()) tape_.emplace();
  builder_ = std::thread(&Index::build, this);
}

Index::~Index() {
  cancellation_.request();
  builder_.join();
}

double Index::progress() const {
  return complete_ ? 1
                   : static_cast<double>(indexed_bytes_) / static_cast<double>(event_bytes_ + 1);
}

void Index::await(const Cancellation& cancellation) const {
  std::unique_lock lock(mutex_);
  while (
      !completion_.wait_for(lock, std::chrono::milliseconds(50), [&] { return is_complete(); })) {
    cancellation.check();
  }
}

std::vector<std::string> Index::problems() const {
  const std::lock_guard lock(mutex_);
  return {problems_.begin(), problems_.end()};
}

void Index::note_problem(const std::string& problem) {
  const std::lock_guard lock(mutex_);
  if (problems_.insert(problem).second) reader::warn(problem);
}

void Index::build() {
  // A Selection's filters are not thread-safe.
  const size_t workers = tape_ ? 1 : worker_count();
  std::vector<std::vector<ChunkFunction>> functions(workers);
  const auto index_thread = [&](size_t number, size_t worker) {
    ThreadIndex& thread = threads_[number];
    std::vector<ChunkFunction>& lent = functions[worker];
    try {
      lent.resize(trace().symbols.name_count());
      tape_ ? index_filtered(thread, lent, *tape_) : index_segments(thread, lent);
    } catch (const std::exception& error) {
      lent.clear();
      note_problem(std::string(error.what()) + "; showing what came before");
    }
    const std::unique_lock lock(thread.mutex);
    thread.complete = true;
  };
  try {
    run_in_parallel(threads_.size(), index_thread, workers);
  } catch (const Cancelled&) {
    return;
  }
  if (!selection_.is_filtered()) save_places();
  make_labels();
  const std::lock_guard lock(mutex_);
  complete_ = true;
  completion_.notify_all();
}

void Index::make_labels() try {
  std::vector<bool> has_run(trace().symbols.name_count());
  std::vector<NameId> shown;
  for (const ThreadIndex& thread : threads_) {
    for (const Chunk& chunk : thread.chunks) {
      for (const ChunkFunction& function : chunk.functions) {
        if (!has_run[function.name]) shown.push_back(function.name);
        has_run[function.name] = true;
      }
    }
  }
  const std::lock_guard lock(debug_mutex_);
  labels_.emplace(trace().symbols.functions(), std::move(shown), selection_.name_style());
} catch (const std::exception& error) {
  note_problem(error.what());
}

std::string_view Index::label(NameId function) const {
  return complete_ && labels_ ? (*labels_)[function] : trace().symbols.name(function);
}

std::optional<reader::SourcePlace> Index::source(NameId function) const {
  const std::lock_guard lock(debug_mutex_);
  return trace().symbols.functions().at(function).source();
}

void Index::save_places() {
  reader::SavedPlaces places;
  for (ThreadIndex& thread : threads_) places.push_back(std::move(thread.places));
  reader::save_places(trace(), places);
}

bool Index::can_afford(size_t cost_bytes, uint64_t chunk_bytes) const {
  return cost_bytes * event_bytes_per_index_byte_ <= chunk_bytes;
}

void Index::index_segments(ThreadIndex& thread, std::vector<ChunkFunction>& functions) {
  const std::vector<reader::Segment>& segments = thread.thread->segments;
  Indexer indexer(thread, activity_, functions);
  reader::Decoder decoder(trace(), *thread.thread, indexer);
  ChunkPlace place;
  const uint64_t spacing = std::max(kLeastBytesBetweenPlaces, event_bytes_ / kMostPlaces);
  uint64_t bytes_since_saved = 0;
  while (decoder.advance()) {
    if (!decoder.is_between_segments()) continue;
    cancellation_.check();
    const uint64_t bytes =
        bytes_of(std::span(segments).first(decoder.segments_read()).subspan(place.end_segment));
    indexed_bytes_ += bytes;
    place.bytes += bytes;
    place.end_segment = decoder.segments_read();
    // A thread's last chunk also has the ends of its unfinished calls, which are yet to come.
    if (place.end_segment == segments.size()) continue;
    if (!can_afford(indexer.cost_of_cut(), place.bytes)) continue;
    indexer.cut(place, decoder.open_frames());
    bytes_since_saved += place.bytes;
    place = {.bookmark = decoder.bookmark(), .end_segment = place.end_segment};
    const uint64_t cost = place.bookmark.depth * sizeof(Frame);
    if (bytes_since_saved < std::max(spacing, cost * kEventBytesPerSavedByte)) continue;
    thread.places.push_back(place_to_save(decoder, indexer));
    bytes_since_saved = 0;
  }
  place.end_segment = UINT64_MAX;
  indexer.cut(place, {});
  if (decoder.met_damage())
    note_problem(trace().name + " has damaged events; showing all that is whole");
  if (decoder.met_unnamed()) note_problem(trace().name + " lacks the names of some functions");
}

void Index::index_filtered(ThreadIndex& thread, std::vector<ChunkFunction>& functions, Tape& tape) {
  Indexer indexer(thread, activity_, functions);
  TapeWriter writer(tape, indexer);
  reader::Playback playback(selection_, *thread.thread, writer);
  while (playback.advance()) {
    cancellation_.check();
    const size_t bytes = writer.pending_bytes();
    if (bytes < kTapeChunkBytes || !can_afford(indexer.cost_of_cut(), bytes)) continue;
    indexer.cut(writer.flush(), writer.open_frames());
  }
  indexer.cut(writer.flush(), {});
  indexed_bytes_ += bytes_of(thread.thread->segments);
}

}  // namespace ftrace::view
