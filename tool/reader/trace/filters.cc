#include "tool/reader/trace/filters.h"

namespace ftrace::reader {

ScopeFilter::ScopeFilter(const std::vector<NameVerdict>& verdicts, bool needs_scope,
                         uint64_t max_depth, Condition condition, CallSink& next)
    : verdicts_(verdicts),
      max_depth_(max_depth),
      condition_(std::move(condition)),
      next_(next),
      levels_{{.depth = 0,
               .shown_depth = 0,
               .in_scope = !needs_scope,
               .in_match = !condition_,
               .counts = false}} {}

uint32_t ScopeFilter::shown_depth_of(uint32_t depth) const {
  const Level& caller = levels_.back();
  return caller.shown_depth + (caller.counts ? depth - caller.depth : 0);
}

void ScopeFilter::enter(const Frame& frame) {
  const NameVerdict verdict = verdicts_[frame.symbol];
  const bool in_scope = levels_.back().in_scope || verdict.opens_scope;
  const uint32_t depth = shown_depth_of(frame.depth);
  const bool in_match = (condition_ && condition_(frame)) || levels_.back().in_match;
  const bool counts = in_scope && in_match && verdict.is_traced;
  levels_.push_back({frame.depth, depth, in_scope, in_match, counts});
  if (!counts || !is_within_depth(depth, max_depth_)) return;
  Frame moved = frame;
  moved.depth = depth;
  next_.enter(moved);
}

void ScopeFilter::leave(const Frame& frame, uint64_t end_ns, Exit exit) {
  const Level level = levels_.back();
  levels_.pop_back();
  if (!level.counts || !is_within_depth(level.shown_depth, max_depth_)) return;
  Frame moved = frame;
  moved.depth = level.shown_depth;
  next_.leave(moved, end_ns, exit);
}

void ScopeFilter::mark(const Marker& marker) {
  Marker moved = marker;
  moved.depth = shown_depth_of(marker.depth);
  if (levels_.back().is_inside() && is_note_within_depth(moved.depth, max_depth_))
    next_.mark(moved);
}

void ScopeFilter::gap(const Gap& gap) {
  if (levels_.back().is_inside()) next_.gap(gap);
}

void ScopeFilter::wait(const Wait& wait) {
  if (levels_.back().is_inside()) next_.wait(wait);
}

bool DurationFilter::has_lasted(const HeldFrame& held, uint64_t now_ns) const {
  const uint64_t left_out_ns = left_out_ns_ - held.left_out_before_ns;
  const Frame& frame = held.frame;
  const uint64_t since_ns = frame.origin == Origin::kResumed ? frame.start_ns : frame.entry_ns;
  return is_timed(frame.origin) && now_ns - since_ns - left_out_ns >= min_ns_;
}

void DurationFilter::release_by(uint64_t now_ns) {
  if (!held_.empty() && has_lasted(held_.back(), now_ns)) release();
}

void DurationFilter::release() {
  for (HeldFrame& held : held_) {
    next_.enter(held.frame);
    for (auto& note : held.notes) {
      if (auto* kept = std::get_if<HeldMarker>(&note)) {
        kept->marker.payload = kept->payload;
        next_.mark(kept->marker);
      } else {
        next_.wait(std::get<Wait>(note));
      }
    }
  }
  held_.clear();
}

void DurationFilter::enter(const Frame& frame) { held_.push_back({frame, left_out_ns_}); }

// The waits of a call that is dropped become its caller's.
void DurationFilter::leave(const Frame& frame, uint64_t end_ns, Exit exit) {
  release_by(end_ns);
  const WholeCall* whole = held_.empty() ? nullptr : trace_.yielding_calls.find(frame, exit);
  if (whole != nullptr && whole->duration_ns(trace_.basis) >= min_ns_) release();
  if (held_.empty()) return next_.leave(frame, end_ns, exit);
  const auto notes = std::move(held_.back().notes);
  held_.pop_back();
  for (const auto& note : notes) {
    const Wait* wait = std::get_if<Wait>(&note);
    if (wait == nullptr) continue;
    held_.empty() ? next_.wait(*wait) : held_.back().notes.push_back(*wait);
  }
  if (!notes.empty()) release_by(end_ns);
}

void DurationFilter::mark(const Marker& marker) {
  release_by(marker.time_ns);
  if (held_.empty()) return next_.mark(marker);
  held_.back().notes.emplace_back(HeldMarker{marker, std::string(marker.payload)});
}

void DurationFilter::wait(const Wait& wait) {
  release_by(wait.start_ns);
  left_out_ns_ += wait.left_out_ns();
  held_.empty() ? next_.wait(wait) : held_.back().notes.push_back(wait);
}

void DurationFilter::gap(const Gap& gap) {
  release_by(gap.end_ns);
  if (held_.empty()) next_.gap(gap);
}

}  // namespace ftrace::reader
