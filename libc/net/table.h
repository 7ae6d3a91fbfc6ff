// /etc/hosts, /etc/services and /etc/protocols: lines of words, with comments after a #.
#pragma once

#include <stdio.h>

namespace libc {

// Reads one of those files a line at a time. It has no destructor, so that a static Table can hold
// the line that a function's result points into. A missing file counts as empty.
class Table {
 public:
  constexpr explicit Table(const char* path) : path_(path) {}

  // Moves to the next line that has at least two words. Returns false at the end.
  bool next();
  // Makes next() start again from the first line. The current line's words stay valid.
  void rewind();
  // Frees everything.
  void close();

  // The current line's words, followed by a null pointer.
  char** words() const { return words_; }
  // Whether `name` is the word at `index`, or one of the aliases, which begin at the third.
  bool has_name(int index, const char* name, int (*compare)(const char*, const char*)) const;

 private:
  const char* path_;
  FILE* file_ = nullptr;
  char* line_ = nullptr;
  size_t capacity_ = 0;
  char** words_ = nullptr;
};

struct ScopedTable : Table {
  using Table::Table;
  ScopedTable(const ScopedTable&) = delete;
  ScopedTable& operator=(const ScopedTable&) = delete;
  ~ScopedTable() { close(); }
};

}  // namespace libc
