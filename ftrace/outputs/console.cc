#include "ftrace/outputs/console.h"

#include <unistd.h>

#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/format/report_table.h"

namespace ftrace {

void print_on(int fd, std::string_view lines) {
  OutputFile file;
  if (file.borrow(fd) != 0 || OutputFile::Writing(file).write_lines(lines) == -EBADF) {
    // The message must go out even if a seccomp filter forbids fstat.
    CriticalSection::current().retract_signal_of(
        sys::call(SYS_write, fd, lines.data(), lines.size()));
  }
}

// If the console is out of reach, a message still goes to the program's stderr, but only if that is
// a device, or cannot be looked at. In a daemon, the number may now be that of a file of data.
void Console::write(std::string_view lines) {
  if (lines.empty()) return;
  if (relay != nullptr) return relay(lines);
  if (file_.is_open()) {
    if (OutputFile::Writing(file_).write_lines(lines) != -EBADF) return;
    struct stat status = {};
    if (sys::status_of(STDERR_FILENO, status) == 0 && !S_ISCHR(status.st_mode)) return;
  }
  print_on(STDERR_FILENO, lines);
}

void Console::post(std::string_view lines) {
  {
    const Lock::Held held(lock_);
    if (lines.size() > capacity_ - posted_bytes_) {
      const size_t bytes = std::max(kFirstBytes, 2 * (capacity_ + lines.size()));
      if (char* memory = sys::map(bytes)) {
        store_text(memory, {posted_, posted_bytes_});
        sys::unmap(std::exchange(posted_, memory), std::exchange(capacity_, bytes));
      }
    }
    if (lines.size() <= capacity_ - posted_bytes_) {
      posted_bytes_ = store_text(posted_ + posted_bytes_, lines) - posted_;
      return;
    }
  }
  // With no memory, waiting for the reader is better than losing a message.
  print(lines);
}

void Console::flush() {
  std::string_view lines;
  size_t capacity = 0;
  {
    const Lock::Held held(lock_);
    lines = {std::exchange(posted_, nullptr), std::exchange(posted_bytes_, 0)};
    capacity = std::exchange(capacity_, 0);
  }
  write(lines);
  sys::unmap(lines.data(), capacity);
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
