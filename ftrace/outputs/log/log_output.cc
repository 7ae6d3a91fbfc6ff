#include "ftrace/outputs/log/log_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "ftrace/outputs/run_mark.h"

namespace ftrace {
namespace {

LogTables* make_tables() {
  auto* tables = reinterpret_cast<LogTables*>(sys::map(sizeof(LogTables)));
  for (int i = 0; tables != nullptr && i < 1000; i++) {
    const auto digit = [&](int unit) { return static_cast<char>('0' + i / unit % 10); };
    const char text[] = {'\'', digit(100), digit(10), digit(1)};
    store_text(tables->thousands[i], bytes_of(text));
  }
  return tables;
}

}  // namespace

bool LogOutput::open(Text& error) {
  const std::string_view pattern = trace_.options.log_path;
  if (pattern.empty()) {
    out_ = &trace_.console.file();
    return true;
  }
  Path path;
  trace_.expand_path(pattern, path);
  if (trace_.options.may_show_secrets()) file_.create_privately();
  if (!check_opened(file_.open(path.view(), O_WRONLY | O_CREAT | O_APPEND), pattern, error)) {
    return false;
  }
  is_own_file_ = file_.is_regular();
  // With /dev/stderr and the like, the program's offset in the file must be ours too.
  for (const int fd : {STDERR_FILENO, STDOUT_FILENO}) {
    if (!is_own_file_ || !file_.is_same_file(fd)) continue;
    is_own_file_ = false;
    return check_opened(file_.duplicate(fd), pattern, error);
  }
  return true;
}

bool LogOutput::begin(Existing existing, Text& error) {
  if (tables_ == nullptr) tables_ = make_tables();
  is_sync_ = trace_.options.sync || out_->is_terminal();
  if (!is_own_file_) return true;
  if (trace_.options.shows_values) file_.make_private();
  const bool in_use = !file_.claim();
  const bool is_ours = is_of_run(file_, trace_.clock);
  const bool joins = existing == Existing::kJoin || (existing != Existing::kReplace && in_use) ||
                     (existing == Existing::kJoinOwnRun && is_ours);
  const long result = joins ? 0 : sys::truncate(file_.descriptor(), 0);
  if (!joins || (!in_use && !is_ours)) mark_run(file_, trace_.clock);
  file_.share();
  return check_opened(result, trace_.options.log_path, error);
}

// A child reports only the loss of its own lines.
bool LogOutput::begin_in_child(Text& error) {
  lost_ = unnoted_ = 0;
  return !is_per_process(trace_.options.log_path) ||
         (open(error) && begin(Existing::kJoinOwnRun, error));
}

void LogOutput::before_exec() {
  if (is_own_file_) mark_exec(file_);
}

void LogOutput::flush() {
  const OutputFile::Writing writing(*out_);
  for_each_writer([&](LogWriter& writer) { write_out(writing, writer); });
}

// Once the process is ending, the calling thread writes each line at once. The others are about to
// be killed, so they write no more: a line that one was writing would be torn.
void LogOutput::end(const Ending& ending) {
  const uint32_t tid = sys::tid();
  const OutputFile::Writing writing(*out_);
  is_sync_ |= ending.is_final;
  for_each_writer([&](LogWriter& writer) {
    const uint64_t held_serial = writer.held_serial_;
    write_out(writing, writer);
    char line[kLineRoom];
    if (writer.is_connected_) write(writing, writer.take_held_line(held_serial, line));
    if (!ending.is_final || writer.thread_ == nullptr) return;
    writer.is_connected_ = writer.thread_->tid == tid;
    if (writer.is_connected_) writer.limit_ = nullptr;
  });
  if (ending.how != recording::Ending::kUnknown) write_estimates(writing, tid);
  if (lost_ != 0) {
    Notice(&trace_.console) << lost_ << " lines of the log were lost: " << Cause{cause_};
  }
  lost_ = 0;
}

void LogOutput::write_estimates(const OutputFile::Writing& writing, uint32_t tid) {
  for (const Gauge* gauge = trace_.budget.first(); gauge != nullptr; gauge = gauge->next) {
    const recording::LeftOut left_out = gauge->entry.left_out;
    if (!left_out.is_partial() || left_out.is_unknown() || !follows_calls()) continue;
    Message text;
    text << recording::kBudgetMarker << recording::kLeftOut << left_out.calls << " calls, "
         << left_out.ns << " ns: " << trace_.name_of(*gauge->function);
    const uint64_t ns = trace_.clock.now().monotonic_ns - trace_.clock.origin().monotonic_ns;
    char line[kLineRoom];
    write(writing, {line, format_line(line, {"MRK", sys::pid(), tid, ns, 0, 0, text.view()})});
  }
}

void LogOutput::close() {
  {
    const OutputFile::Writing writing(*out_);
    is_closed_ = true;
  }
  file_.close();
}

void LogOutput::write_out(const OutputFile::Writing& writing, LogWriter& writer) {
  char* end = std::atomic_ref(writer.cursor_).load(std::memory_order_acquire);
  if (end == nullptr) return;
  if (writer.is_connected_ && writer.written_ < end) {
    const char* line = writer.written_;
    while (line != writer.buffer_ && line[-1] != '\n') line--;
    write(writing, {line, end}, writer.written_ - line);
  }
  writer.written_ = end;
}

// What cannot be written is counted, and the log says so when it can be written again.
void LogOutput::write(const OutputFile::Writing& writing, std::string_view lines, size_t begun) {
  if (is_closed_ || is_broken_ || lines.empty()) return;
  long error = 0;
  if (unnoted_ != 0) {
    Message note;
    note << "ftrace: " << unnoted_ << " lines were lost here: " << Cause{cause_} << "\n";
    std::string_view line = note.view();
    error = writing.write_lines(line);
    if (error == 0 && out_ != &file_) lost_ -= std::min(lost_, unnoted_);
    if (error == 0) unnoted_ = 0;
  }
  if (error == 0) error = writing.write_lines(lines, begun);
  if (error == 0) return;
  cause_ = error;
  is_broken_ = error == -EPIPE || error == -ECONNRESET;
  if (is_broken_) {
    Notice(&trace_.console) << "the log's reader has gone, so the log stops here";
    return;
  }
  const uint64_t count = std::count(lines.begin(), lines.end(), '\n');
  lost_ += count;
  unnoted_ += count;
}

}  // namespace ftrace
