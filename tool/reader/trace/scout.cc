#include "tool/reader/trace/scout.h"

namespace ftrace::reader {
namespace {

constexpr uint64_t kPending = UINT64_MAX;

}  // namespace

std::optional<uint64_t> Scout::answer_for(const Frame& frame) {
  if (!functions_[frame.name]) return std::nullopt;
  const auto is_known = [this] { return !answers_.empty() && answers_.front() != kPending; };
  while (!is_known() && has_more_) has_more_ = playback_.advance();
  // The two readers differ only if the file is overwritten under them.
  if (!is_known()) return std::nullopt;
  const uint64_t answer = answers_.front();
  answers_.pop_front();
  return answer;
}

void Scout::enter(const Frame& frame) {
  if (functions_[frame.name]) open_.push_back(&answers_.emplace_back(kPending));
}

void Scout::leave(const Frame& frame, uint64_t /*end_ns*/, Exit /*exit*/) {
  if (!functions_[frame.name]) return;
  *open_.back() = judge_(frame);
  open_.pop_back();
}

}  // namespace ftrace::reader
