// Splits what --ftrace-slow recorded into a tree for each call that it kept, and finds what took
// each one's time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "tool/reader/analysis/call_tree.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

// A stretch in which a thread waited. If the trace has no waits, it is one in which the thread had
// no event, and so may have waited.
struct Silence {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  NameId function = 0;  // the innermost open one
  WaitKind kind = WaitKind::kUnmeasured;
  bool is_whole_call = false;  // It stands for many short waits.

  uint64_t length() const { return end_ns - start_ns; }
};

struct SlowCall {
  const Thread* thread = nullptr;
  uint64_t start_ns = 0;
  uint64_t missing_ns = 0;  // how long it had run before the trace, or the window, begins
  std::vector<std::string_view> callers = {};  // outermost first; only the ends of a long chain
  CallTree tree = {};
  Silence silence = {};  // The one that best explains the call. It is empty if none does.

  // The call itself.
  const Node& top() const { return tree.nodes[tree.root().first_child]; }
  uint64_t duration_ns() const { return missing_ns + tree.root().total_ns; }
  bool is_mostly_missing() const { return missing_ns > tree.root().total_ns; }
  bool has_ended() const {
    return top().unfinished == 0 && top().unseen == 0 && top().past_window == 0;
  }
  // It was open when its process was killed or read, so how long it lasted is not known.
  bool may_have_hung() const {
    return top().unfinished != 0 && thread->process->was_still_running();
  }
};

// The calls of a function that was watched for slow ones.
struct SlowTally {
  uint64_t threshold_ns = 0;
  uint64_t calls = 0;
  std::optional<uint64_t> slow_calls;  // not known if filters hid some and `calls` counts them
};
using SlowTallies = std::map<NameId, SlowTally>;

// Takes one thread's kept calls, with their callers as context, and calls `found` for each.
class SlowCallSplitter final : public CallSink {
 public:
  SlowCallSplitter(const Selection& selection, const Thread& thread, const TreeShape& shape,
                   const std::function<void(SlowCall)>& found)
      : selection_(selection), thread_(thread), shape_(shape), found_(found) {}

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override;
  void mark(const Marker& marker) override;
  void gap(const Gap& gap) override;
  void wait(const Wait& wait) override;
  void slow_call() override;

  // Hands over the last call.
  void finish();

 private:
  void begin(const Frame& frame);
  void note_event(uint64_t time_ns);
  void choose_silence();

  const Selection& selection_;
  const Thread& thread_;
  const TreeShape& shape_;
  const std::function<void(SlowCall)>& found_;

  std::vector<std::string_view> callers_;
  std::vector<NameId> open_;  // below the callers
  uint64_t last_event_ns_ = 0;
  SlowCall call_;
  std::optional<TreeBuilder> builder_;
};

// Calls `found` for each call that --ftrace-slow kept, a thread at a time.
SlowTallies find_slow_calls(const Selection& selection, const TreeShape& shape,
                            const std::function<void(SlowCall)>& found);

struct Culprit {
  enum class Kind {
    kOwnCode,
    kWithCallees,
    kPreempted,  // there is no node: the thread had lost the processor
    kUncertain,  // the node's end was not seen, so the time may as well be a caller's
  };

  NodeId node = kRoot;  // none, if the time is spread too thinly
  uint64_t time_ns = 0;
  Kind kind = Kind::kOwnCode;
};

// The node that spent a third of the tree's time or more in its own code. Failing that, the deepest
// callee that did so together with what it called. Time before an end that was not seen is blamed
// on no node, and neither is time in which the thread was preempted.
Culprit find_culprit(const CallTree& tree);

// The deepest call that never returned.
Culprit innermost_open(const CallTree& tree);

}  // namespace ftrace::reader
