// A call's results come only at its end. A Scout reads the same thread ahead of another reader,
// which can then be told at a call's entry what depends on all of its values.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

class Scout final : public CallSink {
 public:
  // Called with each frame as it is left, to give that frame's answer. It must not return
  // UINT64_MAX.
  using Judge = std::function<uint64_t(const Frame&)>;

  // `functions` are by NameId. The other reader has the same window, and the same stage.
  Scout(const Selection& selection, const Thread& thread, const Window& window,
        Playback::Stage stage, const std::vector<bool>& functions, Judge judge)
      : functions_(functions),
        judge_(std::move(judge)),
        playback_(selection, thread, *this, window, stage) {}

  // The other reader asks at every entry. There is an answer if the frame is of those functions.
  std::optional<uint64_t> answer_for(const Frame& frame);

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override;

 private:
  const std::vector<bool>& functions_;
  Judge judge_;
  std::deque<uint64_t> answers_;  // in the order of the entries
  std::vector<uint64_t*> open_;
  bool has_more_ = true;
  Playback playback_;
};

}  // namespace ftrace::reader
