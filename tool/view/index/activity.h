// Counts the calls that begin in each of some hundred cells of the run, over all threads.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace ftrace::view {

class Activity {
 public:
  static constexpr size_t kCells = 512;

  // A time outside these two counts in the first cell, or in the last.
  Activity(uint64_t from_ns, uint64_t to_ns)
      : from_ns_(from_ns), cell_ns_((std::max(from_ns, to_ns) - from_ns) / kCells + 1) {}

  uint64_t from_ns() const { return from_ns_; }
  uint64_t cell_ns() const { return cell_ns_; }

  size_t cell_of(uint64_t time_ns) const {
    return std::min((std::max(time_ns, from_ns_) - from_ns_) / cell_ns_, kCells - 1);
  }
  uint64_t end_of(size_t cell) const {
    return cell + 1 == kCells ? UINT64_MAX : from_ns_ + (cell + 1) * cell_ns_;
  }

  // Any thread may add at any time.
  void add(size_t cell, uint64_t calls) { calls_[cell] += calls; }
  std::vector<uint64_t> calls() const { return {calls_.begin(), calls_.end()}; }

 private:
  uint64_t from_ns_;
  uint64_t cell_ns_;
  std::array<std::atomic<uint64_t>, kCells> calls_ = {};
};

}  // namespace ftrace::view
