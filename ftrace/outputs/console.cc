#include "ftrace/outputs/console.h"

#include <unistd.h>

#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/format/report_table.h"

namespace ftrace {

void print_on(int fd, std::string_view lines) {
  OutputFile file;
  file.borrow(fd);
  OutputFile::Writing(file).write_lines(lines);
}

void Console::write(std::string_view lines) {
  if (lines.empty()) return;
  if (!file_.is_open()) return print_on(STDERR_FILENO, lines);
  OutputFile::Writing(file_).write_lines(lines);
}

void Console::post(std::string_view lines) {
  {
    const Lock::Held held(lock_);
    if (lines.size() <= kPostedBytes - posted_bytes_) {
      posted_bytes_ = store_text(posted_ + posted_bytes_, lines) - posted_;
      return;
    }
  }
  // Waiting for the reader is better than losing a message.
  print(lines);
}

void Console::flush() {
  char lines[kPostedBytes];
  char* end = nullptr;
  {
    const Lock::Held held(lock_);
    end = store_text(lines, {posted_, std::exchange(posted_bytes_, 0)});
  }
  write({lines, end});
}

void Console::print(std::string_view lines) {
  flush();
  write(lines);
}

Notice::~Notice() {
  *this << "\n";
  console_ != nullptr ? console_->post(view()) : print_on(STDERR_FILENO, view());
}

char* LinePrinter::room() {
  static_assert(kReportLineRoom <= kLineRoom);
  if (end_ + kLineRoom > std::end(buffer_)) {
    console_.print({buffer_, end_});
    end_ = buffer_;
  }
  return end_;
}

}  // namespace ftrace
