#include "test/random/traced_calls.h"

#include <sstream>
#include <stdexcept>
#include <utility>

#include "ftrace/format/marker_text.h"
#include "test/support/call_log.h"
#include "tool/reader/trace/decoder.h"
#include "tool/reader/trace/open_trace.h"

namespace ftrace::test {
namespace {

class Collector final : public reader::CallSink {
 public:
  Collector(const reader::Trace& trace, std::vector<TracedCall>& calls)
      : trace_(trace), calls_(calls) {}

  void enter(const reader::Frame& frame) override {
    const bool is_resumed = frame.origin == reader::Origin::kResumed;
    if (frame.origin == reader::Origin::kCalled) {
      open_.push_back(calls_.size());
    } else if (!is_resumed) {
      return;
    }
    calls_.push_back({.name = std::string(trace_.symbols.name(frame.name)),
                      .depth = frame.depth,
                      .is_resumed = is_resumed,
                      .is_guess = !is_resumed && std::exchange(has_guessed_, false)});
  }

  void mark(const reader::Marker& marker) override {
    has_guessed_ |= MarkerReader(marker.payload).name() == "ftrace: these callers are uncertain";
  }

  void leave(const reader::Frame& frame, uint64_t /*end_ns*/, reader::Exit exit) override {
    if (frame.origin != reader::Origin::kCalled) return;
    if (const reader::WholeCall* whole = trace_.yielding_calls.find(frame, exit))
      exit = whole->exit;
    Fate& fate = calls_[open_.back()].fate;
    if (exit == reader::Exit::kReturned) fate = Fate::kReturned;
    if (exit == reader::Exit::kUnwound) fate = Fate::kUnwound;
    if (exit == reader::Exit::kSuspended) fate = Fate::kSuspended;
    open_.pop_back();
  }

 private:
  const reader::Trace& trace_;
  std::vector<TracedCall>& calls_;
  std::vector<size_t> open_;
  bool has_guessed_ = false;
};

}  // namespace

TracedCalls calls_in_log(const std::string& text) {
  const CallLog log(text);
  TracedCalls calls;
  for (const CallLine& line : log.lines()) {
    calls.threads[line.tid].push_back({line.text, static_cast<uint32_t>(line.depth)});
  }
  std::istringstream notes(log.other_text());
  for (std::string note; std::getline(notes, note);) {
    if (!note.starts_with("ftrace: ") || note.find(" lines were lost here: ") == note.npos) {
      throw std::runtime_error("a stray line in the log: " + note);
    }
    calls.lost += std::stoull(note.substr(note.find(' ')));
  }
  return calls;
}

TracedCalls calls_in_recording(const std::string& path) {
  const auto trace = reader::open_trace(path);
  if (trace->damaged || trace->truncated) throw std::runtime_error("the recording is not whole");
  TracedCalls calls = {{}, trace->header.lost_calls};
  for (const reader::Thread& thread : trace->threads) {
    Collector collector(*trace, calls.threads[thread.tid]);
    reader::Decoder decoder(*trace, thread, collector);
    while (decoder.advance()) continue;
    if (decoder.met_damage()) throw std::runtime_error("the recording's events make no sense");
  }
  std::erase_if(calls.threads, [](const auto& thread) { return thread.second.empty(); });
  return calls;
}

}  // namespace ftrace::test
