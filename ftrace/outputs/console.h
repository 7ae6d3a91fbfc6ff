// Where a trace's messages and tables go: the stderr that the program had when the trace began, or
// the attach tool's. Use it only inside a CriticalSection.
#pragma once

#include <string_view>

#include "ftrace/base/lock.h"
#include "ftrace/base/pages.h"
#include "ftrace/base/text.h"
#include "ftrace/outputs/output_file.h"

namespace ftrace {

class Console {
 public:
  // While it is not open, lines go to the program's stderr.
  OutputFile& file() { return file_; }

  // Keeps the lines until flush(), so that it is safe under a lock that other threads need.
  void post(std::string_view lines);
  // A forked child leaves the posted lines for its parent to print.
  void forget_posted() { posted_bytes_ = 0; }
  void free_memory() { sys::unmap(posted_, capacity_); }
  // These two wait for the reader, so the caller must hold no such lock.
  void flush();
  void print(std::string_view lines);

  // If it is set, this writes the lines in place of the file. A log still goes to the file.
  void (*relay)(std::string_view lines) = nullptr;

 private:
  static constexpr size_t kFirstBytes = 4 << 10;

  void write(std::string_view lines);

  OutputFile file_;
  Lock lock_;
  size_t posted_bytes_ = 0;
  size_t capacity_ = 0;
  char* posted_ = nullptr;
};

// One line that begins "ftrace: ". It is posted to the console when it goes out of scope, or with
// no console, printed on the program's stderr.
class Notice : public Message {
 public:
  explicit Notice(Console* console = nullptr) : console_(console) { *this << "ftrace: "; }
  ~Notice();

 private:
  Console* console_;
};

// Gathers lines, so that a long table takes few writes and is not split by other writers.
class LinePrinter {
 public:
  explicit LinePrinter(Console& console) : console_(console) {}
  LinePrinter(const LinePrinter&) = delete;
  LinePrinter& operator=(const LinePrinter&) = delete;
  ~LinePrinter() { console_.print({buffer_, end_}); }

  // Where to format a line of the log or of the report. commit() takes its end.
  char* room();
  void commit(char* end) { end_ = end; }

 private:
  Console& console_;
  char buffer_[32 << 10];
  char* end_ = buffer_;
};

// Writes to one of the program's descriptors.
void print_on(int fd, std::string_view lines);

}  // namespace ftrace
