#include "ftrace/outputs/last/last_output.h"

#include <bit>
#include <utility>

#include "ftrace/format/call_values.h"
#include "ftrace/format/log_line.h"
#include "ftrace/format/units.h"

namespace ftrace {

// Innermost first, as a debugger would. A stack that has overflowed is mostly one call repeated,
// and if it is still too long with repeats folded, its middle is left out.
void LastOutput::print_open_calls(const LastWriter& writer, Frames open) {
  constexpr size_t kInnerLines = 96;
  constexpr size_t kOuterCalls = 32;
  size_t lines = 0;
  for (size_t end = open.size(); end != 0; lines++) {
    Notice line(&trace_.console);
    if (lines == kInnerLines && end > kOuterCalls) {
      line << "  ... " << end - kOuterCalls << " more";
      end = kOuterCalls;
      continue;
    }
    const Function* function = open[end - 1].function;
    size_t repeats = 1;
    while (repeats < end && open[end - 1 - repeats].function == function) repeats++;
    char text[kMaxNameBytes];
    line << "  #" << open.size() - end << " "
         << writer.text_of(trace_, *function,
                           LastWriter::kKeptCalls + (end - 1) % LastWriter::kKeptDepths,
                           LastWriter::tag_of(open[end - 1]), text);
    if (repeats > 1) line << " (" << repeats << " deep)";
    end -= repeats;
  }
}

void LastWriter::keep(size_t place, uint64_t tag, std::string_view data) {
  Arguments& kept = arguments_[place];
  store_in_order(kept.tag, 0);
  kept.bytes = store_text(kept.data, data) - kept.data;
  store_in_order(kept.tag, tag);
}

// The arguments are unknown if later ones have taken their place.
std::string_view LastWriter::text_of(const Trace& trace, const Function& function, size_t place,
                                     uint64_t tag, std::span<char, kMaxNameBytes> room) const {
  std::string_view data;
  if (arguments_ != nullptr && arguments_[place].tag == tag)
    data = {arguments_[place].data, arguments_[place].bytes};
  return arguments_text(trace.name_of(function), trace.probes.of(function).description(), data,
                        room);
}

void LastWriter::enter(const Call& call, bool is_resumed) {
  if (is_resumed) return;
  if (call.frame.function->is_system_call) system_calls_.begin(call, count_);
  if (!call.data.empty() && arguments_ == nullptr)
    arguments_ = reinterpret_cast<Arguments*>(sys::map(kArgumentsBytes));
  if (!call.data.empty() && arguments_ != nullptr) {
    keep(count_ % kKeptCalls, count_ + call.ticks + 1, call.data);
    keep(kKeptCalls + call.depth % kKeptDepths, tag_of(call.frame), call.data);
  }
  put_entry(call);
}

void LastWriter::leave(const Call& call, bool /*has_returned*/) {
  if (call.frame.function->is_system_call) system_calls_.end(call, *clock_);
}

// A program may recover from many signals, so each copies only the calls since the one before.
void LastWriter::crash_begins(const Note& /*note*/) {
  if (saved_ == nullptr) {
    auto* fresh = reinterpret_cast<Entry*>(sys::map(bytes()));
    if (fresh == nullptr) return;
    saved_ = std::exchange(entries_, fresh);
  } else {
    for (uint64_t i = count_ - std::min(count_ - saved_count_, mask_); i < count_; i++) {
      saved_[i & mask_] = entries_[i & mask_];
    }
  }
  store_in_order(saved_count_, count_);
}

void LastWriter::free_memory() {
  sys::unmap(entries_, bytes());
  sys::unmap(saved_, bytes());
  sys::unmap(arguments_, kArgumentsBytes);
  system_calls_.free_memory();
}

bool LastOutput::start(LastWriter& writer, ThreadCalls& thread) {
  writer.count_ = writer.saved_count_ = 0;
  writer.thread_ = &thread;
  writer.clock_ = &trace_.clock;
  writer.system_calls_.clear();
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
  using How = recording::Ending;
  const uint32_t tid = sys::tid();
  const LastWriter* own = nullptr;
  const auto has_crashed = [&](const LastWriter& writer) {
    const ThreadCalls& thread = *writer.thread_;
    return trace_.is_current(thread) && !thread.has_ended &&
           thread.crash.is_under_way(thread.stack, &writer == own ? ending.stack_pointer : 0);
  };
  // A handler may leave the report and the exit to another thread.
  const LastWriter* crashed = nullptr;
  for_each_writer([&](const LastWriter& writer) {
    if (writer.thread_->tid == tid) own = &writer;
    if (has_crashed(writer)) crashed = &writer;
  });
  const bool is_own_crash = own != nullptr && has_crashed(*own);
  const bool leaves_handler =
      crashed != nullptr && (ending.how == How::kExit || ending.how == How::kExec);
  if (!ending.is_crash && !leaves_handler) return;
  {
    Notice notice(&trace_.console);
    notice << "process " << sys::pid();
    if (ending.how == How::kSignal) {
      const std::string_view name = signal_name(ending.status);
      notice << " dies of signal " << ending.status;
      if (!name.empty()) notice << " (SIG" << name << ")";
    } else if (ending.is_crash) {
      notice << " is stopped by a sanitizer";
    } else {
      notice << (ending.how == How::kExit ? " exits" : " calls exec");
      if (!is_own_crash) notice << " while thread " << crashed->thread_->tid << " is";
      notice << " in a signal's handler";
    }
  }
  Message dropped;
  for (const Gauge* gauge = trace_.budget.first(); gauge != nullptr; gauge = gauge->next) {
    if (gauge->entry.drops != 0) dropped << " " << gauge->function->name();
  }
  if (!dropped.empty())
    Notice(&trace_.console) << "by --ftrace-budget, the lists below lack calls of"
                            << dropped.view();
  if (own != nullptr) print(*own, is_own_crash);
  const bool is_own_doing =
      ending.is_own_doing || (is_own_crash && own->thread_->crash.signal().is_fault);
  for_each_writer([&](const LastWriter& writer) {
    if (&writer == own || writer.thread_->has_ended) return;
    const bool is_crashing = has_crashed(writer);
    if (is_crashing || !is_own_doing) print(writer, is_crashing);
  });
}

// Prints the calls that are open, and then the latest ones as lines of the log.
void LastOutput::print(const LastWriter& writer, bool has_crashed) {
  const ThreadCalls& thread = *writer.thread_;
  Console& console = trace_.console;
  const uint64_t saved_count = writer.saved_count_;
  uint64_t count = writer.count_;
  Frames open = trace_.is_current(thread) ? thread.stack.shown() : Frames();
  if (has_crashed) {
    Notice notice(&console);
    thread.crash.describe(notice << "thread " << thread.tid << " got ");
    open = thread.crash.open_calls(thread.stack);
    if (writer.saved_ != nullptr && count != saved_count) {
      notice << "; the calls of its handler, " << count - saved_count << " in all, are left out";
      count = saved_count;
    }
  }
  Notice(&trace_.console) << "open calls of thread " << thread.tid << ", innermost first:";
  print_open_calls(writer, open);
  const uint64_t shown = std::min(count, trace_.options.last_calls);
  Notice(&trace_.console) << "last " << shown << " calls of thread " << thread.tid
                          << ", oldest first:";
  LinePrinter lines(console);
  Clock& clock = trace_.clock;
  const uint64_t scale = clock.scale(clock.ticks());
  uint64_t ticks = clock.origin().ticks;
  for (uint64_t i = count - shown; i < count; i++) {
    const LastWriter::Entry call =
        (i < saved_count ? writer.saved_ : writer.entries_)[i & writer.mask_];
    if (call.function == nullptr) continue;  // Its thread is moving the calls to `saved_`.
    ticks = std::max(ticks, call.ticks);
    const uint64_t ns = ticks_to_ns(ticks - clock.origin().ticks, scale);
    // A system call whose values have been overwritten is shown as a function.
    const SystemCallLine* values = call.function->is_system_call
                                       ? writer.system_calls_.find(&SystemCallLine::tag, i)
                                       : nullptr;
    char text[kMaxNameBytes];
    lines.commit(format_line(
        lines.room(),
        {values != nullptr ? "SYS" : "FUN", thread.pid, thread.tid, ns, call.stack_bytes,
         call.depth,
         values != nullptr ? values->text(text)
                           : writer.text_of(trace_, *call.function, i % LastWriter::kKeptCalls,
                                            i + call.ticks + 1, text)}));
  }
}

}  // namespace ftrace
