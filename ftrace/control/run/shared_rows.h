// The rows of --ftrace-stats that the processes of a run have added up, in the board's file. Use it
// inside a CriticalSection.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/control/run/board.h"
#include "ftrace/outputs/console.h"
#include "ftrace/outputs/identities.h"
#include "ftrace/outputs/stats/stats_writer.h"

namespace ftrace::run {

// While it lives, the calling process has the rows to itself.
class SharedRows {
 public:
  SharedRows(const SharedFile& file, Board& board);
  SharedRows(const SharedRows&) = delete;
  SharedRows& operator=(const SharedRows&) = delete;
  ~SharedRows();

  bool is_locked() const { return fd_ >= 0; }
  bool is_empty() const { return board_.stats_bytes == 0; }

  // False if there is no memory.
  bool add(const Identity& identity, std::string_view label, const FunctionStats& stats);
  void print(Console& console);

 private:
  struct Row;

  bool set_lock(short type) const;
  bool map(size_t least_bytes);
  // These give and take offsets, and 0 is none. Allocating makes every pointer invalid.
  uint32_t allocate(size_t bytes);
  uint32_t find_or_make(const Identity& identity, std::string_view label);
  // Null if it does not lie within the file.
  template <typename T>
  T* at(uint32_t offset, size_t count = 1) const;
  FunctionStats stats_of(const Row& row) const;
  template <typename Visit>
  void for_each_row(Visit visit) const;

  Board& board_;
  int fd_ = -1;
  char* memory_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace ftrace::run
