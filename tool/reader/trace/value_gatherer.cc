#include "tool/reader/trace/value_gatherer.h"

#include "ftrace/format/call_values.h"
#include "tool/reader/trace/values.h"

namespace ftrace::reader {
namespace {

constexpr size_t kMaxHeldWaits = 64;

}  // namespace

void ValueGatherer::add_from_other_parts(const Frame& frame, Exit exit, uint8_t slot) {
  if (!joins_parts_ || trace_.symbols.symbol(frame.symbol).description == 0) return;
  const WholeCall* whole = trace_.yielding_calls.find(frame, exit);
  const std::optional<std::string_view> data =
      whole != nullptr ? find_value(whole->values, slot) : std::nullopt;
  if (data) add_value(innermost(), slot, *data);
}

// Values that were asked for and have no record are unknown, and that is shown.
void ValueGatherer::add_missing(const Frame& frame, uint8_t slot) {
  const uint32_t id = trace_.symbols.symbol(frame.symbol).description;
  if (id == 0 || trace_.is_call_log || find_value(innermost(), slot)) return;
  const std::string_view description = trace_.symbols.description(id);
  const std::string_view part =
      slot == kResultData ? results_description(description) : description;
  if (!ValueFormatter(part, {}).next_name().empty()) {
    add_data(innermost(), static_cast<FunctionSlot>(slot), id, {});
  }
}

void ValueGatherer::release() {
  if (!held_) return;
  if (held_->origin == Origin::kCalled) add_missing(*held_, kArgumentData);
  held_->values = innermost().empty() ? nullptr : &innermost();
  next_.enter(*held_);
  held_.reset();
  for (const Wait& wait : held_waits_) next_.wait(wait);
  held_waits_.clear();
}

void ValueGatherer::enter(const Frame& frame) {
  release();
  held_ = frame;
  if (depth_++ == open_.size()) open_.emplace_back();
  innermost().clear();
  if (frame.origin == Origin::kResumed) add_from_other_parts(frame, Exit::kReturned, kArgumentData);
}

void ValueGatherer::leave(const Frame& frame, uint64_t end_ns, Exit exit) {
  release();
  if (exit != Exit::kReturned) {
    add_from_other_parts(frame, exit, kResultData);
  } else if (is_timed(frame.origin)) {
    add_missing(frame, kResultData);
  }
  Frame whole = frame;
  whole.values = innermost().empty() ? nullptr : &innermost();
  next_.leave(whole, end_ns, exit);
  depth_--;
}

void ValueGatherer::values(std::string_view record) { add_values(innermost(), record); }

void ValueGatherer::mark(const Marker& marker) {
  release();
  next_.mark(marker);
}

void ValueGatherer::gap(const Gap& gap) {
  release();
  next_.gap(gap);
}

void ValueGatherer::wait(const Wait& wait) {
  if (held_waits_.size() == kMaxHeldWaits) release();
  held_ ? held_waits_.push_back(wait) : next_.wait(wait);
}

void ValueGatherer::slow_call() {
  release();
  next_.slow_call();
}

}  // namespace ftrace::reader
