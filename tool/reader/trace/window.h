// A stretch of a trace's time, as --from and --to give it, and the CallSink that cuts calls to it.
#pragma once

#include <cstdint>
#include <vector>

#include "tool/reader/trace/call_sink.h"

namespace ftrace::reader {

struct Window {
  uint64_t from_ns = 0;
  uint64_t to_ns = UINT64_MAX;  // the first moment that is outside

  bool is_everything() const { return from_ns == 0 && to_ns == UINT64_MAX; }
  bool holds(uint64_t time_ns) const { return time_ns >= from_ns && time_ns < to_ns; }
};

// A call that is open at the window's start is entered there, with Origin::kBeforeWindow, so it
// adds time but no call. One that is open at the window's end is left there, with
// Exit::kPastWindow.
class WindowFilter final : public CallSink {
 public:
  WindowFilter(const Window& window, CallSink& next) : window_(window), next_(next) {}

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override;
  void mark(const Marker& marker) override;
  void gap(const Gap& gap) override;
  void wait(const Wait& wait) override;
  void slow_call() override;

 private:
  enum class Phase { kBefore, kInside, kAfter };

  // Returns whether the window is open at that time.
  bool move_to(uint64_t time_ns);

  Window window_;
  CallSink& next_;
  Phase phase_ = Phase::kBefore;
  std::vector<Frame> open_;
};

}  // namespace ftrace::reader
