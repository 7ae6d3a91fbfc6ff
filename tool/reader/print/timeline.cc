#include "tool/reader/print/timeline.h"

#include <deque>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/reader/trace/scout.h"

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

class TimelineSink final : public CallSink {
 public:
  TimelineSink(const Selection& selection, Timeline& timeline, const Output& out)
      : selection_(selection), timeline_(timeline), out_(out) {}

  void enter(const Frame& frame) override {
    const std::string values = values_of(frame);
    if (!is_timed(frame.origin)) return;
    timeline_.begin(frame.start_ns - skipped_ns_, selection_.name(frame.name),
                    named_values(selection_.trace().symbols, values));
    depth_++;
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    if (!is_timed(frame.origin)) return;
    depth_--;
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
    } else if (depth_ != 0 &&
               (wait.kind != WaitKind::kTracer || wait.length() >= kShortestTracerNs)) {
      timeline_.wait(wait, wait_name(wait));
    }
  }

  void begin_thread(const Thread& thread) {
    skipped_ns_ = 0;
    if (!selection_.trace().has_values) return;
    scout_.emplace(selection_, thread, selection_.window(), Playback::Stage::kAfterFilters,
                   has_values_, [this](const Frame& frame) {
                     const std::string_view values = frame.all_values();
                     return scouted_.append(values) << kSizeBits | values.size();
                   });
  }

 private:
  // The scout's answer is where the values lie in the spool, and in these low bits their size.
  static constexpr int kSizeBits = 16;

  // A slice begins with its results too, since some viewers take no arguments at its end.
  std::string values_of(const Frame& frame) {
    const uint64_t answer = scout_ ? scout_->answer_for(frame).value_or(0) : 0;
    std::string values(answer % (1U << kSizeBits), '\0');
    if (!values.empty()) scouted_.read(answer >> kSizeBits, values);
    return values;
  }

  const Selection& selection_;
  Timeline& timeline_;
  const Output& out_;
  uint64_t skipped_ns_ = 0;
  size_t depth_ = 0;
  const std::vector<bool> has_values_ = functions_with_values(selection_.trace());
  Spool scouted_;
  std::optional<Scout> scout_;
  bool has_warned_ = false;
};

}  // namespace

void play_timeline(const Selection& selection, Timeline& timeline, const Output& out) {
  TimelineSink sink(selection, timeline, out);
  std::unordered_set<const Process*> described;
  for (const Thread* thread : selection.begin_pass()) {
    if (described.insert(thread->process).second) timeline.process(*thread->process);
    timeline.thread(*thread);
    sink.begin_thread(*thread);
    selection.play(*thread, sink);
  }
}

}  // namespace ftrace::reader
