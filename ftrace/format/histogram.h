// Log-linear buckets for durations, and the percentiles that their counts give.
//
// A value keeps its top kBits bits. So values below 2^kBits have a bucket each, and every later
// power of two is split into 2^(kBits - 1) equal buckets.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace ftrace {

// The rank, from 1, of the smallest of `total` values that `percent` of them do not exceed.
constexpr uint64_t nearest_rank(uint64_t total, uint32_t percent) {
  return total / 100 * percent + (total % 100 * percent + 99) / 100;
}

template <int kBits>
struct LogLinear {
  static constexpr size_t kPerOctave = size_t{1} << (kBits - 1);
  static constexpr size_t kBuckets = kPerOctave * (64 - kBits + 2);

  static constexpr size_t bucket_of(uint64_t value) {
    const int dropped = static_cast<int>(std::bit_width(value | kPerOctave)) - kBits;
    return kPerOctave * dropped + (value >> dropped);
  }

  static constexpr uint64_t middle_of(size_t bucket) {
    if (bucket < 2 * kPerOctave) return bucket;
    const size_t dropped = bucket / kPerOctave - 1;
    return ((bucket - kPerOctave * dropped) << dropped) + (uint64_t{1} << (dropped - 1));
  }

  // The nearest-rank percentile of `total` values, of which `max` is the greatest, given their
  // count in each bucket. It is off by at most one part in 2^kBits, and never above `max`.
  static constexpr uint64_t percentile(std::span<const uint64_t> counts, uint64_t total,
                                       uint32_t percent, uint64_t max) {
    const uint64_t rank = nearest_rank(total, percent);
    if (rank == total) return max;
    uint64_t seen = 0;
    for (size_t bucket = 0; bucket < counts.size(); bucket++) {
      seen += counts[bucket];
      if (seen >= rank) return std::min(middle_of(bucket), max);
    }
    return max;
  }
};

// The buckets of --ftrace-stats: 976 of them, and percentiles within 3.2%.
using StatsBuckets = LogLinear<5>;

}  // namespace ftrace
