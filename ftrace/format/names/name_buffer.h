// Collects a name. It keeps a little more than the log prints, so that a name that is too long
// still reads as too long, and drops the rest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "ftrace/format/log_line.h"

namespace ftrace {

class NameBuffer {
 public:
  [[gnu::noinline]] void append(std::string_view text) {
    const size_t length = std::min(text.size(), sizeof bytes_ - size_);
    if (length > 0) memcpy(bytes_ + size_, text.data(), length);
    size_ += length;
  }

  void append_number(size_t number) {
    char digits[20];
    char* first = std::end(digits);
    do {
      *--first = '0' + number % 10;
      number /= 10;
    } while (number > 0);
    append({first, std::end(digits)});
  }

  size_t size() const { return size_; }
  // These take a value that size() had.
  std::string_view since(size_t start) const { return {bytes_ + start, bytes_ + size_}; }
  void rewind(size_t start) { size_ = start; }

 private:
  size_t size_ = 0;
  char bytes_[kMaxNameBytes + 8];
};

}  // namespace ftrace
