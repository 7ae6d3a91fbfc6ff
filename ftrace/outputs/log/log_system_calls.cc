// The SYS lines of --ftrace-syscalls.

#include "ftrace/outputs/log/log_output.h"
#include "ftrace/syscalls/functions.h"

namespace ftrace {

LogLine LogWriter::line_of(const SystemCallLine& line, std::span<char, kMaxNameBytes> text) const {
  return {"SYS",      thread_->pid,   thread_->tid, line.tag, line.stack_bytes,
          line.depth, line.text(text)};
}

void LogWriter::put_system_call(const SystemCallLine& line) { put_line(line_of(line, line.room)); }

void LogWriter::hold_line(const Call& entry) {
  put_held_line();
  held_line_ = system_calls_.begin(entry, nanoseconds(entry.ticks));
  if (held_line_ == nullptr) {
    return add("FUN", entry.ticks, entry.frame.stack_bytes, entry.depth,
               entry.frame.function->name());
  }
  limit_ = nullptr;  // So the next call takes the generic path.
  held_serial_++;
  const long number = syscalls::number_of(*entry.frame.function);
  const bool is_last =
      number == __NR_exit_group || number == __NR_execve || number == __NR_execveat;
  if (is_last || output_->trace_.options.sync) put_held_line();
  if (is_last && !is_sync()) flush();
}

void LogWriter::put_held_line() {
  uint64_t serial = held_serial_;
  if (serial % 2 != 0 && held_serial_.compare_exchange_strong(serial, serial + 1)) {
    put_system_call(*held_line_);
  }
}

// This is for a thread that ends the trace. The line may change while it is copied, but then the
// serial number has changed too, and the copy is dropped.
std::string_view LogWriter::take_held_line(uint64_t serial, std::span<char, kLineRoom> out) {
  if (serial % 2 == 0) return {};
  char text[kMaxNameBytes];
  char* end = format_line(out.data(), line_of(*held_line_, text));
  return {out.data(), held_serial_.compare_exchange_strong(serial, serial + 1) ? end : out.data()};
}

void LogWriter::leave(const Call& call, bool has_returned) {
  if ((has_returned || !call.data.empty()) &&
      output_->trace_.probes.of(*call.frame.function).wants_result())
    return add_with_values(call, true);
  if (!call.frame.function->is_system_call) return;
  uint64_t serial = held_serial_;
  const bool is_first_line = serial % 2 != 0 && !call.values.empty() &&
                             held_line_->stack_pointer == call.frame.stack_pointer &&
                             held_serial_.compare_exchange_strong(serial, serial + 1);
  put_held_line();
  SystemCallLine* line = system_calls_.end(call, output_->trace_.clock);
  if (line == nullptr) return;
  line->is_resumed = !is_first_line;
  if (!is_first_line) line->tag = nanoseconds(call.ticks);
  put_system_call(*line);
  system_calls_.release(*line);
}

}  // namespace ftrace
