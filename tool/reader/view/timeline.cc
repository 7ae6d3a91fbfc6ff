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

class TimelineSink final : public CallSink {
 public:
  TimelineSink(const Selection& selection, Timeline& timeline, const Output& out)
      : selection_(selection), timeline_(timeline), out_(out) {}

  void enter(const Frame& frame) override {
    if (is_timed(frame.origin)) timeline_.begin(frame.start_ns, selection_.name(frame.name));
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    if (!is_timed(frame.origin)) return;
    timeline_.end(end_ns, selection_.name(frame.name), exit);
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
    timeline_.instant(marker.time_ns, printable(reader.name()), arguments);
  }

  void gap(const Gap& gap) override {
    timeline_.begin(gap.start_ns, selection_.name(gap.cause));
    timeline_.end(gap.end_ns, selection_.name(gap.cause), Exit::kReturned);
  }

 private:
  const Selection& selection_;
  Timeline& timeline_;
  const Output& out_;
  bool has_warned_ = false;
};

}  // namespace

void play_timeline(const Selection& selection, Timeline& timeline, const Output& out) {
  TimelineSink sink(selection, timeline, out);
  std::unordered_set<const Process*> described;
  for (const Thread* thread : selection.begin_pass()) {
    if (described.insert(thread->process).second) timeline.process(*thread->process);
    timeline.thread(*thread);
    selection.play(*thread, sink);
  }
}

}  // namespace ftrace::reader
