// The memory that all the processes of a run share. A process that has dropped its rights can write
// it too, so nothing in it is trusted.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "ftrace/control/run/settings.h"

namespace ftrace::run {

// The start of the file. The statistics follow it.
struct Board {
  static constexpr size_t kBytes = 16 << 10;

  // Returns the descriptor of a new one, or the error.
  static long create();
  // Null on failure.
  static Board* map(const SharedFile& file);

  // Whether no process has printed this message yet. From now on it counts as printed.
  bool is_news(std::string_view message);

  std::atomic<uint64_t> told[1024];  // Hashes.
  bool has_matched[4096];            // For each glob of the filters.
  // The first process is there to print the statistics of those that end before it.
  std::atomic<uint32_t> collects_stats;
  std::atomic<uint32_t> stats_bytes;
  std::atomic<uint64_t> tick_scale;  // As the last process to add its rows has measured it.
};

static_assert(sizeof(Board) <= Board::kBytes);

}  // namespace ftrace::run
