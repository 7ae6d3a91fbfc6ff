// The call log: the file or console that every thread's LogWriter flushes into.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "ftrace/outputs/log/log_writer.h"
#include "ftrace/outputs/output.h"
#include "ftrace/outputs/output_file.h"

namespace ftrace {

class LogOutput : public Output<LogWriter> {
 public:
  using Output::Output;

  bool is_wanted() const { return trace_.options.logs() && !is_broken_; }
  bool follows_calls() const { return trace_.options.log_calls; }
  bool is_sync() const { return is_sync_; }
  bool has_failed() const { return is_broken_; }
  bool prints_on_console() const { return trace_.options.log_path.empty(); }
  const OutputFile* file() const { return out_; }

  bool open(Text& error);
  bool begin(Text& error) {
    return begin(is_own_file_ ? trace_.existing_in(file_) : trace_.existing, error);
  }
  bool begin_in_child(Text& error);
  bool start(LogWriter& writer, ThreadCalls& thread) {
    return writer.start(*this, thread, enlist(writer));
  }
  // For a log that has begun on /dev/null, before any thread has a writer.
  void redirect(int fd) {
    file_.duplicate(fd);
    is_sync_ |= file_.is_terminal();
  }
  void flush();
  void before_exec();
  void end(const Ending& ending);
  void close();
  void free_memory() { sys::unmap(tables_, sizeof(LogTables)); }

 private:
  friend LogWriter;

  bool begin(Existing existing, Text& error);
  // Writes the writer's lines that are whole, even while its thread goes on adding more.
  void write_out(const OutputFile::Writing& writing, LogWriter& writer);
  void write(const OutputFile::Writing& writing, std::string_view lines, size_t begun = 0);
  bool is_in_order() const { return !is_closed_ && !is_broken_ && unnoted_ == 0; }
  // Writes the estimates for the calls that --ftrace-budget has left out.
  void write_estimates(const OutputFile::Writing& writing, uint32_t tid);

  OutputFile* out_ = &file_;  // It is `file_`, or the console's file.
  LogTables* tables_ = nullptr;
  bool is_own_file_ = false;  // It is not a stream, nor the program's stdout or stderr.
  bool is_sync_ = false;
  std::atomic<bool> is_broken_ = false;  // Its reader has gone.
  // The rest changes only while the file is held for writing.
  bool is_closed_ = false;
  uint64_t lost_ = 0;
  uint64_t unnoted_ = 0;  // The lost lines that the log itself has not reported yet.
  long cause_ = 0;
  OutputFile file_;
};

}  // namespace ftrace
