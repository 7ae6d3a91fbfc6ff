// One thread's buffer of log lines. The fast path builds a line from prepared pieces, over blanks
// that were written ahead of it, so it writes no indent and no padding:
//
//   FUN   41872   41872      1'204'183'431       112     parse_config
//   |---- the prefix ------------|hhhhllll   |stack-|    |name, in chunks|
//
// Any other line goes through format_line(), which then prepares the pieces that it lacked.
//
// A system call's line is held back until the call returns. If anything else needs a line first, or
// the trace ends, it is written as unfinished, and the call gets a second line if it does return.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ftrace/base/bytes.h"
#include "ftrace/format/log_line.h"
#include "ftrace/outputs/log/time_window.h"
#include "ftrace/outputs/output.h"
#include "ftrace/outputs/system_call_lines.h"

namespace ftrace {

class LogOutput;

// Text that the fast path copies. All the threads of a session share it.
struct LogTables {
  static constexpr uint32_t kStackLimit = 1'000'000;

  char thousands[1000][4];  // "'042"
  char stack[kStackLimit];  // At each multiple of 8, "  1'024 " once a line has needed it.
};

class LogWriter : public OutputWriter {
 public:
  static constexpr size_t kBufferBytes = 256 << 10;
  // The text of a line with values is built in a page after the buffer, to save stack.
  static constexpr size_t kMappedBytes = kBufferBytes + arch::kPageBytes;

  bool can_put_entry(const Call& call) const {
    return cursor_ < limit_ && call.depth <= kMaxIndentLevels &&
           call.frame.stack_bytes < LogTables::kStackLimit && stack_text(call) != 0 &&
           (!call.is_timed || window_.holds(call.ticks));
  }

  void put_entry(const Call& call) {
    char* const line = cursor_;
    char* const name = line + kIndentStart + 2 * call.depth;
    const Function& function = *call.frame.function;
    const LogTables& tables = *tables_;
    const uint64_t stack = stack_text(call);
    const uint32_t ns = call.is_timed ? window_.take_offset_ns(call.ticks) : 0;
    store(line + kIndentStart - sizeof stack, stack);
    copy_chunk(line, prefix_);
    if (call.is_timed) {
      store(line + kTimeEnd - 8, load<uint32_t>(tables.thousands[ns / 1000]));
      store(line + kTimeEnd - 4, load<uint32_t>(tables.thousands[ns % 1000]));
    } else {
      line[kTimeEnd - 1] = '0';
    }
    const size_t name_bytes = function.name_bytes;
    copy_chunk(name, function.c_name());
    for (size_t done = Function::kNameChunk; done < name_bytes; done += Function::kNameChunk) {
      copy_chunk(name + done, function.c_name() + done);
    }
    name[name_bytes] = '\n';
    std::atomic_ref(cursor_).store(name + name_bytes + 1, std::memory_order_release);
  }

  // With --ftrace-sync, the fast path is opened for one line at a time. Then call write_line() if
  // the line has been put, and otherwise close_unused().
  void open_for_one_line() { limit_ = blanks_limit(); }
  void write_line();
  void close_unused() { limit_ = nullptr; }

  void enter(const Call& call, bool is_resumed);
  void leave(const Call& call, bool has_returned);
  void note(const Note& note);
  void recover();
  // A signal has come during its quick write, and the handler must not hold up other threads.
  void interrupt_quick_write();
  void disown() {
    is_connected_ = false;
    written_ = cursor_;
  }
  void thread_ends();
  void restart(uint64_t /*paused_at*/) { put_held_line(); }
  void free_memory() {
    sys::unmap(buffer_, kMappedBytes);
    system_calls_.free_memory();
  }

 private:
  friend LogOutput;
  friend struct TunedLayout;

  static void copy_chunk(char* to, const char* from) {
    __builtin_memcpy(to, from, Function::kNameChunk);
  }
  uint64_t stack_text(const Call& call) const {
    return load<uint64_t>(tables_->stack + call.frame.stack_bytes);
  }

  bool start(LogOutput& output, const ThreadCalls& thread, bool is_new);
  void add(const char* kind, uint64_t ticks, uint32_t stack_bytes, uint32_t depth,
           std::string_view text);
  void add_with_values(const Call& call, bool is_result);
  void put_line(const LogLine& line);
  // These are in log_system_calls.cc.
  void hold_line(const Call& entry);
  void put_held_line();
  void put_system_call(const SystemCallLine& line);
  LogLine line_of(const SystemCallLine& line, std::span<char, kMaxNameBytes> text) const;
  std::string_view take_held_line(uint64_t serial, std::span<char, kLineRoom> out);
  bool is_sync() const;
  void flush();
  bool write_quickly();
  void end_quick_write();
  void flush_slowly();
  void start_buffer_again();
  uint64_t nanoseconds(uint64_t ticks);
  void take_next_window();
  void format_prefix();
  void blank_ahead();
  char* blanks_limit() const {
    return tables_ != nullptr && held_serial_ % 2 == 0 ? blank_end_ - kLineRoom : nullptr;
  }

  char* cursor_ = nullptr;
  char* limit_ = nullptr;  // While the cursor is below this, a line's worth of blanks lies ahead.
  LogTables* tables_ = nullptr;
  TimeWindow window_ = {};
  char prefix_[kTimeEnd] = {};  // A line's start, as far as it is the same throughout the window.

  LogOutput* output_ = nullptr;
  const ThreadCalls* thread_ = nullptr;
  char* buffer_ = nullptr;
  char* buffer_end_ = nullptr;
  char* blank_end_ = nullptr;
  size_t blank_step_ = 0;
  // A signal handler may jump out while the window and the prefix change. Then it is done again.
  TimeWindow next_window_ = {};
  bool is_changing_window_ = false;
  // These two change only while the file is held for writing, which any thread may do.
  char* written_ = nullptr;
  bool is_connected_ = true;

  SystemCallLines system_calls_;  // Each is tagged with its line's nanoseconds.
  const SystemCallLine* held_line_ = nullptr;
  // It counts the lines that were held, and is odd while one is. The thread that makes it even
  // writes that line.
  std::atomic<uint64_t> held_serial_ = 0;
};

}  // namespace ftrace
