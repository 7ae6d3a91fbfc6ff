// Buffered output to stdout or a file, with colour where it is wanted.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "tool/reader/io/terminal.h"

namespace ftrace::reader {

enum class Colour { kAuto, kAlways, kNever };

// Thrown when nobody reads the output any more, which is no error.
struct OutputClosed {};

class Output {
 public:
  // "-" is stdout. A file is not touched until there is something to write, or `finish`.
  explicit Output(std::string path, Colour colour = Colour::kAuto);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // The file will hold values, which may be secrets, so only its owner may read it.
  void keep_private() { is_private_ = true; }

  bool is_terminal() const;
  // `text`, wrapped in escape codes if colour is on.
  std::string styled(Style style, std::string_view text) const;

  void write(std::string_view text);

  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    write(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  // To format in place: room for `bytes`, a few KiB at most, and then the end of what was used.
  char* reserve(size_t bytes) {
    if (buffer_.size() - used_ < bytes) flush();
    return buffer_.data() + used_;
  }
  void commit(const char* end) { used_ = end - buffer_.data(); }

  uint64_t bytes_written() const { return flushed_ + used_; }

  void flush();
  // Flushes and closes, and throws if either fails.
  void finish();

 private:
  bool is_stdout() const { return path_ == "-"; }
  void open_file();
  [[noreturn]] void fail() const;

  std::string path_;
  int descriptor_ = -1;
  bool colour_ = false;
  bool is_private_ = false;
  bool shares_screen_ = false;  // so a progress line would garble it, or a pager's display
  std::vector<char> buffer_;
  size_t used_ = 0;
  uint64_t flushed_ = 0;
};

}  // namespace ftrace::reader
