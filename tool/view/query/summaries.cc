#include "tool/view/query/summaries.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "tool/view/query/waits.h"

namespace ftrace::view {
namespace {

constexpr uint64_t kMaxSections = 512;
// Once the kept summaries take this much, further sections are decoded again each time.
constexpr size_t kMaxKeptBytes = size_t{200} << 20;

// A call that yields counts as a whole, as far as the range goes.
uint64_t whole_duration(const reader::Trace& trace, const Frame& frame, reader::Exit exit,
                        uint64_t frame_ns, uint64_t to_ns) {
  const reader::WholeCall* whole = trace.yielding_calls.find(frame, exit);
  return whole ? std::min(whole->duration_ns(trace.basis), to_ns - frame.start_ns) : frame_ns;
}

// Adds up the time of some chunks that lies within a range. With `kIsWhole`, all of it does.
template <bool kIsWhole>
class Summarizer final : public reader::CallSink {
 public:
  Summarizer(const reader::Trace& trace, Summary& summary, uint64_t from_ns, uint64_t to_ns)
      : trace_(trace), summary_(summary), from_ns_(from_ns), to_ns_(to_ns) {}

  void enter(const Frame& frame) override {
    const bool is_call = frame.origin == reader::Origin::kCalled &&
                         (kIsWhole || (frame.start_ns >= from_ns_ && frame.start_ns < to_ns_));
    open(frame, frame.start_ns, is_call);
  }

  void leave(const Frame& frame, uint64_t end_ns, reader::Exit exit) override {
    const Level& level = *top_;
    if (level.is_call && exit == reader::Exit::kReturned) [[likely]] {
      return close_returned_call(clipped(end_ns));
    }
    if (level.is_call) {
      summary_.functions[level.link.function].durations.add(
          whole_duration(trace_, frame, exit, duration_of(level, clipped(end_ns)), to_ns_));
    }
    if (is_imprecise(exit) && level.is_timed && end_ns <= to_ns_) [[unlikely]] {
      summary_.functions[level.link.function].doubtful_ns += clipped(end_ns) - last_ns_;
    }
    close(end_ns);
  }

  void gap(const reader::Gap& gap) override {
    const uint64_t duration = clipped(gap.end_ns) - clipped(gap.start_ns);
    last_ns_ = clipped(gap.end_ns);
    top_->callees_ns += duration;
    if (!top_->is_timed) return;
    const uint32_t chain = summary_.callee(top_->link.chain, gap.cause).chain;
    summary_.chains[chain].self_ns += duration;
  }

  void wait(const reader::Wait& wait) override {
    if (!wait.is_left_out) return;
    const uint64_t length = clipped(wait.end_ns) - clipped(wait.start_ns);
    left_out_ns_ += length;
    last_ns_ += length;
  }

  // Counts the frame's time from `start_ns` on.
  void open(const Frame& frame, uint64_t start_ns, bool is_call) {
    const Summary::Link link = summary_.callee(top_->link.chain, frame.name);
    if (top_ == &levels_.back()) [[unlikely]] {
      const size_t depth = levels_.size() - 1;
      levels_.resize(2 * levels_.size());
      top_ = &levels_[depth];
    }
    // The fields are set one by one. Given a whole Level, GCC builds it on the stack and copies it
    // with wide loads, which stall on the narrow stores and take 40% of the time.
    Level& level = *++top_;
    level.link = link;
    level.start_ns = last_ns_ = clipped(start_ns);
    level.callees_ns = 0;
    level.left_out_before_ns = left_out_ns_;
    level.is_call = is_call;
    level.is_timed = is_timed(frame.origin);
    summary_.functions[link.function].open_calls += level.is_timed ? 1 : 0;
  }

  // Counts the innermost frame's time up to `end_ns`, and returns whether it was a call.
  bool close(uint64_t end_ns) {
    const Level& level = *top_--;
    last_ns_ = clipped(end_ns);
    const uint64_t duration = duration_of(level, last_ns_);
    top_->callees_ns += duration;
    if (!level.is_timed) return false;
    add_up(level, duration, level.is_call ? 1 : 0).seen |= level.is_call || duration != 0;
    return level.is_call;
  }

  size_t depth() const { return top_ - levels_.data(); }

 private:
  struct Level {
    Summary::Link link;
    uint64_t start_ns = 0;
    uint64_t callees_ns = 0;
    uint64_t left_out_before_ns = 0;
    bool is_call = false;
    bool is_timed = false;
  };

  // This is leave() for the usual call, with nothing left to test.
  void close_returned_call(uint64_t end_ns) {
    const Level& level = *top_--;
    last_ns_ = end_ns;
    const uint64_t duration = duration_of(level, end_ns);
    top_->callees_ns += duration;
    FunctionFigures& function = add_up(level, duration, 1);
    function.seen = true;
    function.durations.add(duration);
  }

  FunctionFigures& add_up(const Level& level, uint64_t duration, uint64_t calls) {
    const uint64_t self_ns = duration - level.callees_ns;
    Chain& chain = summary_.chains[level.link.chain];
    FunctionFigures& function = summary_.functions[level.link.function];
    chain.calls += calls;
    chain.self_ns += self_ns;
    function.calls += calls;
    function.self_ns += self_ns;
    function.total_ns += duration * (--function.open_calls == 0);
    return function;
  }

  uint64_t duration_of(const Level& level, uint64_t end_ns) const {
    return end_ns - level.start_ns - (left_out_ns_ - level.left_out_before_ns);
  }
  uint64_t clipped(uint64_t time_ns) const {
    return kIsWhole ? time_ns : std::min(std::max(time_ns, from_ns_), to_ns_);
  }

  const reader::Trace& trace_;
  Summary& summary_;
  const uint64_t from_ns_;
  const uint64_t to_ns_;
  uint64_t left_out_ns_ = 0;
  uint64_t last_ns_ = 0;  // of the latest event, plus what was left out since
  std::vector<Level> levels_ = std::vector<Level>(64);  // the first stands for the thread
  Level* top_ = levels_.data();
};

}  // namespace

struct Summaries::Part {
  Summary summary;
  const ThreadIndex* owner;
  // These calls outlast the part. How much of their durations counts depends on the range.
  std::vector<const LongCall*> unended;

  Part(const Index& index, const ThreadIndex& thread, size_t first, size_t last, uint64_t from_ns,
       uint64_t to_ns)
      : owner(&thread) {
    std::shared_lock lock(thread.mutex);
    Stretch stretch = thread.stretch(first, last);
    const uint64_t start_ns = thread.chunks[first].start_ns;
    const uint64_t end_ns = thread.chunks[last].end_ns;
    const std::vector<const LongCall*> open = thread.chain_to(thread.chunks[last].open_at_end);
    lock.unlock();

    const auto run = [&](auto summarizer) {
      for (const Frame& frame : stretch.open) summarizer.open(frame, start_ns, false);
      index.replay(std::move(stretch), summarizer);
      for (size_t depth = std::min(open.size(), summarizer.depth()); depth-- > 0;) {
        if (summarizer.close(end_ns)) unended.push_back(open[depth]);
      }
    };
    from_ns == 0 && to_ns == UINT64_MAX
        ? run(Summarizer<true>(index.trace(), summary, from_ns, to_ns))
        : run(Summarizer<false>(index.trace(), summary, from_ns, to_ns));
    summary.seal();
  }
};

Summaries::Summaries(const Index& index, uint64_t section_bytes)
    : index_(index),
      section_bytes_(std::max(section_bytes, index.event_bytes() / kMaxSections)),
      follower_([this](const std::stop_token& stop) { follow_index(stop); }) {}

// Adds the thread's sections from `next_chunk` on, as far as the index has them whole.
void Summaries::divide(uint32_t number, size_t& next_chunk, std::vector<Section>& sections) const {
  const ThreadIndex& thread = index_.threads()[number];
  const std::shared_lock lock(thread.mutex);
  uint64_t bytes = 0;
  for (size_t i = next_chunk; i < thread.chunks.size(); i++) {
    bytes += thread.chunks[i].place.bytes;
    if (bytes < section_bytes_ && !(thread.complete && i + 1 == thread.chunks.size())) continue;
    sections.push_back({number, next_chunk, i});
    next_chunk = i + 1;
    bytes = 0;
  }
}

// One processor indexes each thread. The others sum up its sections meanwhile, while their events
// are still in the kernel's cache.
void Summaries::follow_index(const std::stop_token& stop) try {
  constexpr int kNiceness = 10;
  setpriority(PRIO_PROCESS, static_cast<pid_t>(syscall(SYS_gettid)), kNiceness);
  const auto is_wanted = [&] { return !stop.stop_requested() && !index_.is_complete(); };
  std::vector<size_t> next_chunks(index_.threads().size());
  while (is_wanted()) {
    std::vector<Section> sections;
    for (uint32_t i = 0; i < next_chunks.size(); i++) divide(i, next_chunks[i], sections);
    if (sections.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const auto sum_up = [&](size_t number, size_t /*worker*/) {
      if (is_wanted() && has_room()) whole_part_of(sections[number]);
    };
    run_in_parallel(sections.size(), sum_up, worker_count() - 1);
  }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // The question that needs this section meets the same error, and reports it.
}

bool Summaries::has_room() {
  const std::lock_guard lock(kept_mutex_);
  return kept_bytes_ < kMaxKeptBytes;
}

std::shared_ptr<const Summaries::Part> Summaries::whole_part_of(const Section& section) {
  const std::pair key(section.thread, section.first_chunk);
  std::unique_lock lock(kept_mutex_);
  if (const auto kept = kept_.find(key); kept != kept_.end()) return kept->second;
  lock.unlock();
  auto part = std::make_shared<Part>(index_, index_.threads()[section.thread], section.first_chunk,
                                     section.last_chunk, 0, UINT64_MAX);
  const size_t bytes = part->summary.memory_bytes();
  lock.lock();
  if (kept_bytes_ < kMaxKeptBytes && kept_.emplace(key, part).second) kept_bytes_ += bytes;
  return part;
}

// Returns null if the section is outside the range.
std::shared_ptr<const Summaries::Part> Summaries::part_of(const Section& section, uint64_t from_ns,
                                                          uint64_t to_ns) {
  const ThreadIndex& thread = index_.threads()[section.thread];
  const bool is_inside = thread.chunks[section.first_chunk].start_ns >= from_ns &&
                         thread.chunks[section.last_chunk].end_ns < to_ns;
  if (is_inside) return whole_part_of(section);
  const size_t first = std::max(section.first_chunk, thread.first_chunk_from(from_ns));
  const size_t end = std::min(section.last_chunk + 1, thread.chunks_until(to_ns));
  if (first >= end) return nullptr;
  return std::make_shared<Part>(index_, thread, first, end - 1, from_ns, to_ns);
}

Summary Summaries::of(const Scope& scope, const Cancellation& cancellation) {
  const uint64_t from_ns = scope.from_ns;
  const uint64_t to_ns = scope.to_ns;
  index_.await(cancellation);
  std::call_once(divided_, [this] {
    for (uint32_t number = 0; number < index_.threads().size(); number++) {
      size_t next_chunk = 0;
      divide(number, next_chunk, sections_);
    }
  });
  Summary sum;
  std::map<const ThreadIndex*, uint64_t> left_out_by_end;
  const auto add = [&](const Part& part) {
    sum.add(part.summary);
    for (const LongCall* call : part.unended) {
      uint64_t duration = call->duration_ns();
      if (call->end_ns > to_ns) {
        const auto [known, is_new] = left_out_by_end.try_emplace(part.owner);
        if (is_new) known->second = waits_until(index_, *part.owner, to_ns).left_out_ns;
        duration = to_ns - call->frame.start_ns - (known->second - call->left_out_before_ns);
      }
      if ((call->flags & (kUnwound | kUnfinished)) != 0) {
        duration =
            whole_duration(index_.trace(), call->frame, reader::Exit::kSuspended, duration, to_ns);
      }
      sum.functions[sum.function_index(call->frame.name)].durations.add(duration);
    }
  };
  // The parts are added in order, so that the same question always gets the same answer.
  std::mutex mutex;
  std::map<size_t, std::shared_ptr<const Part>> waiting;
  size_t next = 0;
  run_in_parallel(from_ns < to_ns ? sections_.size() : 0, [&](size_t number, size_t /*worker*/) {
    cancellation.check();
    progress_ = static_cast<double>(number) / static_cast<double>(sections_.size());
    const Section& section = sections_[number];
    auto part = scope.has_thread(section.thread) ? part_of(section, from_ns, to_ns) : nullptr;
    const std::lock_guard lock(mutex);
    waiting[number] = std::move(part);
    for (; waiting.contains(next); waiting.erase(next++)) {
      if (waiting[next]) add(*waiting[next]);
    }
  });
  return sum;
}

}  // namespace ftrace::view
