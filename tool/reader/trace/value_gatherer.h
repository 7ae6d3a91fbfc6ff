// Puts a Decoder's values into the frames. To that end it holds each entry back until the next
// event that is neither a value nor a wait.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tool/reader/trace/call_sink.h"
#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

class ValueGatherer final : public CallSink {
 public:
  // A call that yields has its arguments in its first frame and its results in its last. With
  // kOfWholeCall, its other frames get them too.
  enum class Values { kOfFrame, kOfWholeCall };

  ValueGatherer(const Trace& trace, CallSink& next, Values values = Values::kOfWholeCall)
      : trace_(trace), next_(next), joins_parts_(values == Values::kOfWholeCall) {}

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override;
  void values(std::string_view record) override;
  void mark(const Marker& marker) override;
  void gap(const Gap& gap) override;
  void wait(const Wait& wait) override;
  void slow_call() override;

 private:
  std::string& innermost() { return open_[depth_ - 1]; }
  void release();
  void add_from_other_parts(const Frame& frame, Exit exit, uint8_t slot);
  void add_missing(const Frame& frame, uint8_t slot);

  const Trace& trace_;
  CallSink& next_;
  bool joins_parts_;
  // The first `depth_` are of the open frames, which point to them. The rest are kept for reuse.
  std::deque<std::string> open_;
  size_t depth_ = 0;
  std::optional<Frame> held_;
  std::vector<Wait> held_waits_;
};

}  // namespace ftrace::reader
