#include "ftrace/outputs/log/log_writer.h"

#include <algorithm>

#include "ftrace/base/critical_section.h"
#include "ftrace/base/signal_order.h"
#include "ftrace/format/call_values.h"
#include "ftrace/format/marker_text.h"
#include "ftrace/outputs/log/log_output.h"

namespace ftrace {
namespace {

// Each step takes the generic path, which costs more than missing the first-level cache does.
constexpr size_t kLargestBlankStep = 128 << 10;
// This much fits a pipe, so its reader works while we format the next lines.
constexpr size_t kStreamBufferBytes = 48 << 10;

}  // namespace

// The lines that an earlier thread left in the buffer stay there, and go out with this one's.
bool LogWriter::start(LogOutput& output, const ThreadCalls& thread, bool is_new) {
  output_ = &output;
  thread_ = &thread;
  if (is_new || buffer_ == nullptr) {
    if (buffer_ == nullptr) buffer_ = sys::map(kMappedBytes);
    cursor_ = written_ = buffer_;
    is_connected_ = true;
  }
  if (buffer_ == nullptr) return false;
  buffer_end_ = buffer_ + (output.file()->is_stream() ? kStreamBufferBytes : kBufferBytes);
  // The fast path knows only short names.
  tables_ = output.trace_.options.full_names ? nullptr : output.tables_;
  // A thread that makes few calls touches few pages.
  blank_step_ = arch::kPageBytes;
  system_calls_.clear();
  held_serial_ = 0;
  next_window_ = {};
  take_next_window();
  recover();
  return true;
}

void LogWriter::format_prefix() {
  std::fill(store_text(prefix_, "FUN"), std::end(prefix_), ' ');
  format_column(prefix_ + kPidEnd, kPidEnd - kKindEnd - 1, thread_->pid, false);
  format_column(prefix_ + kTidEnd, kTidEnd - kPidEnd - 1, thread_->tid, false);
  format_column(prefix_ + kTimeEnd, kTimeEnd - kTidEnd - 1, window_.start_ns(), true);
}

void LogWriter::take_next_window() {
  store_in_order(is_changing_window_, true);
  window_ = next_window_;
  format_prefix();
  // After 27 hours the time is too wide for the apostrophes that the fast path would write.
  if (window_.start_ns() != 0 && prefix_[kTimeEnd - 4] != '\'') tables_ = nullptr;
  store_in_order(is_changing_window_, false);
}

uint64_t LogWriter::nanoseconds(uint64_t ticks) {
  Clock& clock = output_->trace_.clock;
  if (clock.kind() == Clock::Kind::kNone) return 0;
  if (const std::optional<uint64_t> ns = window_.nanoseconds(ticks)) return *ns;
  const Instant now = clock.now();
  next_window_ = window_;
  next_window_.move(ticks, now.ticks, now.monotonic_ns - clock.origin().monotonic_ns,
                    clock.scale(now.ticks));
  take_next_window();
  return window_.nanoseconds(ticks).value_or(window_.start_ns());
}

void LogWriter::enter(const Call& call, bool is_resumed) {
  if (is_resumed) return;
  if (call.frame.function->is_system_call) return hold_line(call);
  const Trace& trace = output_->trace_;
  const Function& function = *call.frame.function;
  if (trace.probes.of(function).values != nullptr) return add_with_values(call, false);
  add("FUN", call.ticks, call.frame.stack_bytes, call.depth, trace.name_of(function));
}

[[gnu::cold, gnu::noinline]] void LogWriter::add_with_values(const Call& call, bool is_result) {
  const Trace& trace = output_->trace_;
  const Function& function = *call.frame.function;
  const std::span<char, kMaxNameBytes> text(buffer_ + kBufferBytes, kMaxNameBytes);
  add(is_result ? "RET" : "FUN", call.ticks, call.frame.stack_bytes, call.depth,
      (is_result ? results_text : arguments_text)(
          trace.name_of(function), trace.probes.of(function).description(), call.data, text));
}

void LogWriter::note(const Note& note) {
  const Options& options = output_->trace_.options;
  const bool has_own_lines = options.traces_syscalls && options.log_calls;
  if (note.kind == EventKind::kSyscall && options.log_syscalls && !has_own_lines) {
    add("SYS", note.ticks, note.stack_bytes, note.open.size(), note.payload);
  } else if (note.kind == EventKind::kMarker && options.log_calls) {
    char text[kMaxNameBytes];
    add("MRK", note.ticks, note.stack_bytes, note.open.size(),
        {text, marker_text(note.payload, text)});
  }
}

// A child of vfork has no moment at which it could flush: its exec or exit ends it at once.
bool LogWriter::is_sync() const { return output_->is_sync_ || thread_->is_vfork_child; }

void LogWriter::add(const char* kind, uint64_t ticks, uint32_t stack_bytes, uint32_t depth,
                    std::string_view text) {
  if (held_serial_.load(std::memory_order_relaxed) % 2 != 0) put_held_line();
  put_line({kind, thread_->pid, thread_->tid, nanoseconds(ticks), stack_bytes, depth, text});
}

void LogWriter::put_line(const LogLine& line) {
  if (cursor_ + kLineRoom >= buffer_end_) flush();
  char* end = format_line(cursor_, line);
  const uint64_t stack_bytes = line.stack_bytes;
  if (tables_ != nullptr && stack_bytes < LogTables::kStackLimit && stack_bytes % 8 == 0) {
    // This is one store, because other threads read it.
    char* entry = tables_->stack + stack_bytes;
    if (entry[0] == '\0') store(entry, load<uint64_t>(cursor_ + kIndentStart - 8));
  }
  std::atomic_ref(cursor_).store(end, std::memory_order_release);
  if (is_sync()) flush();
  blank_ahead();
}

void LogWriter::blank_ahead() {
  if (cursor_ + kLineRoom >= blank_end_) {
    char* from = std::max(cursor_, blank_end_);
    char* to = std::min(from + blank_step_, buffer_end_);
    std::fill(from, to, ' ');
    blank_end_ = to;
    if (!is_sync()) blank_step_ = std::min(2 * blank_step_, kLargestBlankStep);
  }
  limit_ = is_sync() ? nullptr : blanks_limit();
}

// In this order, a signal handler that flushes between the two stores finds nothing to write.
void LogWriter::start_buffer_again() {
  store_in_order(cursor_, buffer_);
  store_in_order(written_, buffer_);
}

// After a failure the thread may still have the file's lock, which flush_slowly() takes over. So no
// other thread writes into the middle of a line.
[[gnu::always_inline]] inline bool LogWriter::write_quickly() {
  // A child of vfork has signal dispositions of its own.
  if (thread_->is_vfork_child) return false;
  OutputFile& file = *output_->out_;
  void*& quick_writer = thread_->guard->quick_writer;
  store_in_order(quick_writer, this);
  return file.begin_quick_write(thread_->tid) && quick_writer != nullptr && is_connected_ &&
         output_->is_in_order() && file.write_quickly(written_, cursor_) && quick_writer != nullptr;
}

void LogWriter::end_quick_write() {
  output_->out_->end_quick_write(thread_->tid);
  store_in_order(thread_->guard->quick_writer, nullptr);
}

void LogWriter::interrupt_quick_write() {
  if (written_ == buffer_ || written_[-1] == '\n') end_quick_write();
}

// The processor mispredicts each return after a system call, so the write is kept few calls deep.
void LogWriter::write_line() {
  limit_ = nullptr;
  write_quickly() ? end_quick_write() : flush_slowly();
}

void LogWriter::flush() {
  thread_->tracer_has_paused = true;
  if (!write_quickly()) return flush_slowly();
  start_buffer_again();
  recover();
}

void LogWriter::flush_slowly() {
  CriticalSection::run([this] {
    {
      const OutputFile::Writing writing(*output_->out_);
      output_->write_out(writing, *this);
      start_buffer_again();
    }
    recover();
    if (output_->has_failed()) output_->trace_.console.flush();
  });
}

// If another thread is waiting for the reader, this one ends without its lines having gone out.
// They go with those of the next thread that gets this buffer, or when all buffers are flushed.
void LogWriter::thread_ends() {
  put_held_line();
  if (cursor_ != written_ && !output_->out_->is_waiting()) flush();
}

void LogWriter::recover() {
  if (written_ > cursor_) written_ = cursor_;
  end_quick_write();
  limit_ = nullptr;
  blank_end_ = cursor_;
  if (is_changing_window_) take_next_window();
}

}  // namespace ftrace
