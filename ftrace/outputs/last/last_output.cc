#include "ftrace/outputs/last/last_output.h"

#include <bit>

#include "ftrace/format/log_line.h"
#include "ftrace/format/units.h"

namespace ftrace {
namespace {

// Innermost first, as a debugger would. A stack that has overflowed is mostly one call repeated,
// and if it is still too long with repeats folded, its middle is left out.
void print_open_calls(Trace& trace, Frames open) {
  constexpr size_t kInnerLines = 96;
  constexpr size_t kOuterCalls = 32;
  size_t lines = 0;
  for (size_t end = open.size(); end != 0; lines++) {
    Notice line(&trace.console);
    if (lines == kInnerLines && end > kOuterCalls) {
      line << "  ... " << end - kOuterCalls << " more";
      end = kOuterCalls;
      continue;
    }
    const Function* function = open[end - 1].function;
    size_t repeats = 1;
    while (repeats < end && open[end - 1 - repeats].function == function) repeats++;
    line << "  #" << open.size() - end << " " << trace.name_of(*function);
    if (repeats > 1) line << " (" << repeats << " deep)";
    end -= repeats;
  }
}

}  // namespace

bool LastOutput::start(LastWriter& writer, ThreadCalls& thread) {
  writer.count_ = 0;
  writer.thread_ = &thread;
  // There is at least one spare entry, which may be half written.
  writer.mask_ = std::bit_ceil(trace_.options.last_calls + 1) - 1;
  if (writer.entries_ == nullptr) {
    writer.entries_ = reinterpret_cast<LastWriter::Entry*>(sys::map(writer.bytes()));
  }
  if (writer.entries_ != nullptr) enlist(writer);
  return writer.entries_ != nullptr;
}

// The other threads are of no interest if the calling one has brought the crash about.
void LastOutput::end(const Ending& ending) {
  if (!ending.is_crash) return;
  {
    Notice notice(&trace_.console);
    notice << "process " << sys::pid();
    if (ending.how == recording::Ending::kSignal) {
      const std::string_view name = signal_name(ending.status);
      notice << " dies of signal " << ending.status;
      if (!name.empty()) notice << " (SIG" << name << ")";
    } else {
      notice << " is stopped by a sanitizer";
    }
  }
  const uint32_t tid = sys::tid();
  for_each_writer([&](const LastWriter& writer) {
    if (writer.thread_->tid == tid) print(writer);
  });
  for_each_writer([&](const LastWriter& writer) {
    const ThreadCalls& thread = *writer.thread_;
    if (thread.tid != tid && !thread.has_ended && !ending.is_own_doing) print(writer);
  });
}

// Prints the calls that are open, and then the latest ones as lines of the log.
void LastOutput::print(const LastWriter& writer) {
  const ThreadCalls& thread = *writer.thread_;
  Console& console = trace_.console;
  Notice(&trace_.console) << "open calls of thread " << thread.tid << ", innermost first:";
  print_open_calls(trace_, trace_.is_current(thread) ? thread.stack.shown() : Frames());
  const uint64_t count = writer.count_;
  const uint64_t shown = std::min(count, trace_.options.last_calls);
  Notice(&trace_.console) << "last " << shown << " calls of thread " << thread.tid
                          << ", oldest first:";
  LinePrinter lines(console);
  Clock& clock = trace_.clock;
  const uint64_t scale = clock.scale(clock.ticks());
  uint64_t ticks = clock.origin().ticks;
  for (uint64_t i = count - shown; i < count; i++) {
    const LastWriter::Entry call = writer.entries_[i & writer.mask_];
    ticks = std::max(ticks, call.ticks);
    const uint64_t ns = ticks_to_ns(ticks - clock.origin().ticks, scale);
    lines.commit(format_line(lines.room(), {"FUN", thread.pid, thread.tid, ns, call.stack_bytes,
                                            call.depth, trace_.name_of(*call.function)}));
  }
}

}  // namespace ftrace
