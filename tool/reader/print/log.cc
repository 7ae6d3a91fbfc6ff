#include "tool/reader/print/log.h"

#include <deque>
#include <functional>
#include <memory>
#include <queue>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/format/log_line.h"
#include "ftrace/format/marker_text.h"
#include "tool/reader/io/text.h"
#include "tool/reader/print/log_columns.h"

namespace ftrace::reader {
namespace {

using Names = std::vector<std::string>;  // by SymbolId

// A system call has one line, at the time of its entry. But if something happened inside it, that
// line is unfinished, and another comes at its end.
struct SystemCallLine {
  const Frame& frame;
  uint64_t time_ns;
  std::string remark;
};

// A FUN line that has values, or a RET line.
struct ValuesLine {
  const Frame& frame;
  uint64_t time_ns;
  bool is_return;
};

bool has_result(const Frame& frame) {
  return frame.values != nullptr && find_value(*frame.values, kResultSlot).has_value();
}

// Formats one thread's lines.
class ThreadLines {
 public:
  ThreadLines(const Symbols& symbols, const Thread& thread, const Names& names,
              ColumnTables& tables)
      : symbols_(symbols),
        thread_(thread),
        names_(names),
        lines_(thread.process->pid, thread.tid, tables) {}

  // Each of these needs kLineRoom bytes, and returns the end of its line.
  char* format(char* out, const Frame& frame) {
    return lines_.format(out, frame.entry_ns, frame.stack_bytes, frame.depth, names_[frame.symbol]);
  }

  char* format(char* out, const Marker& marker) const {
    char text[kMaxNameBytes];
    return format_line(out, {"MRK",
                             thread_.process->pid,
                             thread_.tid,
                             marker.time_ns,
                             marker.stack_bytes,
                             marker.depth,
                             {text, marker_text(marker.payload, text)}});
  }

  char* format(char* out, const SystemCallLine& line) const {
    const Frame& frame = line.frame;
    const std::string_view name = tail(names_[frame.symbol], kSystemCallPrefix.size());
    char text[kMaxNameBytes];
    return format_line(out,
                       {"SYS", thread_.process->pid, thread_.tid, line.time_ns, frame.stack_bytes,
                        frame.depth, system_call_text(name, *frame.values, line.remark, text)});
  }

  char* format(char* out, const ValuesLine& line) const {
    const Frame& frame = line.frame;
    const auto text_of = line.is_return ? exit_text : entry_text;
    return format_line(out, {line.is_return ? "RET" : "FUN", thread_.process->pid, thread_.tid,
                             line.time_ns, frame.stack_bytes, frame.depth,
                             text_of(symbols_, names_[frame.symbol], *frame.values)});
  }

 private:
  const Symbols& symbols_;
  const Thread& thread_;
  const Names& names_;
  CallLines lines_;
};

// Writes a thread's lines as they are decoded.
class DirectLog final : public CallSink {
 public:
  DirectLog(const Selection& selection, const Thread& thread, const ThreadLines& lines, Output& out)
      : out_(out), lines_(lines), playback_(selection, thread, *this) {}

  // Writes some lines, none later than the deadline. Returns false once there are no more.
  bool advance(uint64_t deadline_ns) { return playback_.advance(deadline_ns); }
  // No line that is still to come is earlier than this.
  uint64_t next_ns() const { return playback_.next_ns(); }

  void enter(const Frame& frame) override {
    if (is_logged(frame.origin)) out_.commit(lines_.format(out_.reserve(kLineRoom), frame));
  }
  void mark(const Marker& marker) override {
    out_.commit(lines_.format(out_.reserve(kLineRoom), marker));
  }

 private:
  Output& out_;
  ThreadLines lines_;
  Playback playback_;
};

// The same, for a thread whose lines may be decoded after their time: --min holds a call back until
// it has lasted, a line with values needs the next event, and a ring begins inside calls. This
// decodes ahead to the thread's next line.
class QueuedLog final : public CallSink {
 public:
  QueuedLog(const Selection& selection, const Thread& thread, const ThreadLines& lines, Output& out)
      : trace_(selection.trace()),
        out_(out),
        lines_(lines),
        takes_long_steps_(selection.has_min()),
        playback_(selection, thread, *this) {}

  bool advance(uint64_t deadline_ns) {
    for (; !queue_.empty() && queue_.front().first <= deadline_ns; queue_.pop_front()) {
      out_.write(queue_.front().second);
    }
    while (queue_.empty() && has_more_) {
      // Short steps keep the queue small, where most events have a line.
      has_more_ = playback_.advance(takes_long_steps_ ? kNoDeadline
                                                      : std::max(deadline_ns, playback_.next_ns()));
    }
    return !queue_.empty();
  }
  uint64_t next_ns() const { return queue_.front().first; }

  void enter(const Frame& frame) override {
    if (!is_logged(frame.origin)) return;
    if (frame.values == nullptr) return put(frame.entry_ns, frame);
    if (!is_system_call(frame))
      return put(frame.entry_ns, ValuesLine{frame, frame.entry_ns, false});
    is_line_held_ = has_result(frame);
    if (!is_line_held_)
      put(frame.entry_ns, SystemCallLine{frame, frame.entry_ns, std::string(kUnfinished)});
  }
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    if ((exit == Exit::kReturned || exit == Exit::kUnwound) &&
        has_function_results(frame.all_values())) {
      return put(end_ns, ValuesLine{frame, end_ns, true});
    }
    if (!is_logged(frame.origin) || !is_system_call(frame) || !has_result(frame)) return;
    const bool is_first = std::exchange(is_line_held_, false);
    std::string remark(is_first ? "" : kResumed);
    remark += trace_.has_durations ? duration_text(end_ns - frame.entry_ns)
                                   : find_value(*frame.values, kDurationSlot).value_or(kUntimed);
    const uint64_t time_ns = is_first ? frame.entry_ns : end_ns;
    put(time_ns, SystemCallLine{frame, time_ns, remark});
  }
  void mark(const Marker& marker) override { put(marker.time_ns, marker); }

 private:
  // One whose values are gone is shown as a function.
  bool is_system_call(const Frame& frame) const {
    return frame.values != nullptr && trace_.symbols.symbol(frame.symbol).is_system_call;
  }

  template <typename Event>
  void put(uint64_t time_ns, const Event& event) {
    char line[kLineRoom];
    queue_.emplace_back(time_ns, std::string(line, lines_.format(line, event)));
  }

  const Trace& trace_;
  Output& out_;
  ThreadLines lines_;
  bool takes_long_steps_;
  bool is_line_held_ = false;
  Playback playback_;
  bool has_more_ = true;
  std::deque<std::pair<uint64_t, std::string>> queue_;
};

Names logged_names(const Selection& selection) {
  Names names;
  const Symbols& symbols = selection.trace().symbols;
  for (SymbolId id = 0; id < symbols.symbol_count(); id++) {
    const NameId function = symbols.symbol(id).name;
    const bool is_full = selection.name_style() == NameStyle::kFull;
    std::string name(is_full ? selection.name(function)
                             : symbols.functions()[function].logged_name());
    if (is_full || symbols.logs_note(id)) name += symbols.alias_note(id);
    size_t size = std::min(name.size(), kMaxNameBytes);
    while (size < name.size() && (name[size] & 0xc0) == 0x80) size--;
    names.push_back(name.substr(0, size));
  }
  return names;
}

// Whether a thread may begin with calls that were made before its first event.
bool begins_inside_calls(const Trace& trace, const Thread& thread) {
  return thread.segments[0].sequence > 1 || (trace.header.selection & recording::kSelectSlow) != 0;
}

template <typename Log>
void interleave(const Selection& selection, Output& out) {
  const Trace& trace = selection.trace();
  const std::vector<const Thread*>& threads = selection.begin_pass();
  // The time of a thread's next line at the earliest, and the thread's index.
  using Turn = std::pair<uint64_t, size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (size_t i = 0; i < threads.size(); i++) {
    const uint64_t first_ns = trace.time.nanoseconds_at(threads[i]->segments[0].start_ticks);
    turns.emplace(begins_inside_calls(trace, *threads[i]) ? 0 : first_ns, i);
  }

  const Names names = logged_names(selection);
  ColumnTables tables;
  // Only a thread that has begun and not ended holds memory.
  std::vector<std::unique_ptr<Log>> logs(threads.size());
  while (!turns.empty()) {
    const size_t i = turns.top().second;
    turns.pop();
    if (logs[i] == nullptr) {
      logs[i] = std::make_unique<Log>(selection, *threads[i],
                                      ThreadLines(trace.symbols, *threads[i], names, tables), out);
    }
    if (logs[i]->advance(turns.empty() ? kNoDeadline : turns.top().first)) {
      turns.emplace(logs[i]->next_ns(), i);
    } else {
      logs[i].reset();
    }
  }
}

}  // namespace

void write_log(const Selection& selection, Output& out) {
  const auto is_late = [&](const Thread* thread) {
    return selection.has_min() || begins_inside_calls(selection.trace(), *thread);
  };
  const bool needs_queues =
      selection.trace().has_values ||
      (selection.threads().size() > 1 && std::ranges::any_of(selection.threads(), is_late));
  needs_queues ? interleave<QueuedLog>(selection, out) : interleave<DirectLog>(selection, out);
}

}  // namespace ftrace::reader
