#include "tool/reader/trace/yielding_calls.h"

#include <algorithm>
#include <utility>

#include "tool/reader/trace/decoder.h"
#include "tool/reader/trace/value_gatherer.h"
#include "tool/reader/trace/values.h"

namespace ftrace::reader {
namespace {

// A thread that has no event after its fiber has moved on still has the fiber's calls open.
bool may_be_part(const Frame& frame, Exit exit) {
  return is_timed(frame.origin) && (frame.origin == Origin::kResumed || exit == Exit::kSuspended ||
                                    exit == Exit::kUnfinished);
}

bool has_ended(const WholeCall& call) {
  return call.exit == Exit::kReturned || call.exit == Exit::kUnwound;
}

std::pair<CallKey, uint16_t> place_of(const WholeCall& call) { return {call.key, call.tag}; }

// A part has no tag if its thread never noticed that the fiber had stopped.
bool is_part_of(const WholeCall& call, CallKey key, uint16_t tag) {
  return call.key == key && (call.tag == tag || call.tag == 0 || tag == 0);
}

// A thread may notice late that its fiber has stopped, even after the call has ended elsewhere.
void join(WholeCall& call, const WholeCall& part) {
  if (has_ended(part) != has_ended(call) ? has_ended(part) : part.end_ns > call.end_ns) {
    call.end_ns = part.end_ns;
    call.exit = part.exit;
  }
  call.tag = part.tag;
  call.open_ns += part.open_ns;
  call.tracer_ns += part.tracer_ns;
  call.waits_in_frames.add(part.waits_in_frames);
  call.has_entry |= part.has_entry;
  add_values(call.values, part.values);
}

class Gatherer final : public CallSink {
 public:
  explicit Gatherer(std::vector<WholeCall>& calls) : calls_(calls) {}

  void enter(const Frame& /*frame*/) override { open_.push_back(sums_); }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    const Sums before = open_.back();
    open_.pop_back();
    if (!may_be_part(frame, exit)) return;
    calls_.push_back({CallKey(frame), frame.tag, end_ns, end_ns - frame.start_ns,
                      sums_.tracer_ns - before.tracer_ns, sums_.waits.since(before.waits), exit,
                      frame.origin == Origin::kCalled, std::string(frame.all_values())});
    if (calls_.size() >= 2 * joined_ + kBatch) join_parts();
  }

  void wait(const Wait& wait) override {
    sums_.waits.add(wait);
    if (wait.kind == WaitKind::kTracer) sums_.tracer_ns += wait.length();
  }

  void join_parts() {
    const auto rest = calls_.begin() + static_cast<ptrdiff_t>(joined_);
    std::ranges::sort(rest, calls_.end(), {}, place_of);
    std::ranges::inplace_merge(calls_, rest, {}, place_of);
    joined_ = 0;
    for (const WholeCall& part : calls_) {
      if (joined_ != 0 && is_part_of(calls_[joined_ - 1], part.key, part.tag)) {
        join(calls_[joined_ - 1], part);
      } else {
        calls_[joined_++] = part;
      }
    }
    calls_.erase(calls_.begin() + static_cast<ptrdiff_t>(joined_), calls_.end());
  }

 private:
  static constexpr size_t kBatch = 1 << 16;

  struct Sums {
    uint64_t tracer_ns = 0;
    Waits waits;
  };

  std::vector<WholeCall>& calls_;
  size_t joined_ = 0;  // This many of `calls_` are sorted, with their parts joined.
  Sums sums_;
  std::vector<Sums> open_;  // As they were at each entry.
};

}  // namespace

uint64_t WholeCall::wall_ns() const {
  const uint64_t span_ns = end_ns - key.entry_ns;
  return span_ns - std::min(span_ns, tracer_ns);
}

Waits WholeCall::waits() const {
  Waits waits = waits_in_frames;
  const uint64_t span_ns = end_ns - key.entry_ns;
  waits.blocked_ns += span_ns - std::min(span_ns, open_ns);
  // Frames that were closed late overlap.
  const uint64_t excess_ns = open_ns - std::min(span_ns, open_ns);
  const uint64_t unmeasured_ns = std::min(excess_ns, waits.unmeasured_ns);
  waits.unmeasured_ns -= unmeasured_ns;
  waits.blocked_ns -= std::min(excess_ns - unmeasured_ns, waits.blocked_ns);
  return waits;
}

const WholeCall* YieldingCalls::look_up(const Frame& frame, Exit exit) const {
  if (!trace_.has_durations || !trace_.has_resumed_calls || !may_be_part(frame, exit))
    return nullptr;
  std::call_once(is_read_, [this] {
    Gatherer gatherer(calls_);
    for (const Thread& thread : trace_.threads) {
      ValueGatherer with_values(trace_, gatherer, ValueGatherer::Values::kOfFrame);
      Decoder decoder = trace_.has_values ? Decoder(trace_, thread, with_values)
                                          : Decoder(trace_, thread, gatherer);
      while (decoder.advance()) continue;
    }
    gatherer.join_parts();
  });
  const CallKey key(frame);
  const auto found = std::ranges::lower_bound(calls_, std::pair(key, frame.tag), {}, place_of);
  return found != calls_.end() && is_part_of(*found, key, frame.tag) ? &*found : nullptr;
}

}  // namespace ftrace::reader
