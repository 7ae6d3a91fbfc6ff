#include "tool/reader/view/timeline.h"

#include <deque>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

// A page in a browser runs out of memory at about this size.
constexpr uint64_t kViewerMegabytes = 500;

// Shorter pauses of the tracer would only crowd the picture.
constexpr uint64_t kShortestTracerNs = 10'000;

std::string wait_name(const Wait& wait) {
  if (wait.kind == WaitKind::kFaults) return counted(wait.faults, "page fault");
  if (wait.kind == WaitKind::kBlocked) return "blocked";
  if (wait.kind == WaitKind::kPreempted) return "preempted";
  return wait.kind == WaitKind::kTracer ? "in the tracer" : "not measured";
}

std::string_view values_of(const Frame& frame) {
  return frame.values != nullptr ? *frame.values : std::string_view();
}

class TimelineSink final : public CallSink {
 public:
  TimelineSink(const Selection& selection, Timeline& timeline, const Output& out)
      : selection_(selection), timeline_(timeline), out_(out) {}

  void enter(const Frame& frame) override {
    if (!is_timed(frame.origin)) return;
    timeline_.begin(frame.start_ns - skipped_ns_, selection_.name(frame.name),
                    named_values(values_of(frame)));
    open_.push_back(values_of(frame).size());
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    if (!is_timed(frame.origin)) return;
    // The values that came after the call's first callee are in no slice's beginning.
    if (values_of(frame).size() > open_.back()) {
      timeline_.instant(end_ns - skipped_ns_,
                        call_text(selection_.name(frame.name), values_of(frame)), {});
    }
    open_.pop_back();
    timeline_.end(end_ns - skipped_ns_, selection_.name(frame.name), exit);
    if (out_.bytes_written() > kViewerMegabytes * 1'000'000 && !std::exchange(has_warned_, true)) {
      warn(fmt::format(
          "this export is past {} MB, which is more than its viewer can load; narrow it "
          "with --from and --to, --min, --under, --depth or --thread",
          kViewerMegabytes));
    }
  }

  void mark(const Marker& marker) override {
    MarkerReader reader(marker.payload);
    std::deque<std::string> texts;
    std::vector<MarkerValue> arguments;
    for (MarkerValue value; reader.next(value);) {
      value.text = texts.emplace_back(printable(value.text));
      arguments.push_back(value);
    }
    timeline_.instant(marker.time_ns - skipped_ns_, printable(reader.name()), arguments);
  }

  void gap(const Gap& gap) override {
    timeline_.begin(gap.start_ns - skipped_ns_, selection_.name(gap.cause), {});
    timeline_.end(gap.end_ns - skipped_ns_, selection_.name(gap.cause), Exit::kReturned);
  }

  void wait(const Wait& wait) override {
    if (selection_.trace().basis == TimeBasis::kCpu) {
      skipped_ns_ += wait.length();
    } else if (!open_.empty() &&
               (wait.kind != WaitKind::kTracer || wait.length() >= kShortestTracerNs)) {
      timeline_.wait(wait, wait_name(wait));
    }
  }

  void begin_thread() { skipped_ns_ = 0; }

 private:
  const Selection& selection_;
  Timeline& timeline_;
  const Output& out_;
  uint64_t skipped_ns_ = 0;
  std::vector<size_t> open_;  // how many bytes of values each slice began with
  bool has_warned_ = false;
};

}  // namespace

void play_timeline(const Selection& selection, Timeline& timeline, const Output& out) {
  TimelineSink sink(selection, timeline, out);
  std::unordered_set<const Process*> described;
  for (const Thread* thread : selection.begin_pass()) {
    if (described.insert(thread->process).second) timeline.process(*thread->process);
    timeline.thread(*thread);
    sink.begin_thread();
    selection.play(*thread, sink);
  }
}

}  // namespace ftrace::reader
