// The durations of one function's calls, in bounded memory. Percentiles are exact for up to 128
// calls, and beyond that within one part in 128.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "ftrace/format/histogram.h"

namespace ftrace::reader {

class Distribution {
 public:
  using Buckets = LogLinear<7>;

  void add(uint64_t nanoseconds) {
    max_ = std::max(max_, nanoseconds);
    if (histogram_ == nullptr) return add_sample(nanoseconds);
    count_in_bucket(nanoseconds);
  }

  void add_all(const Distribution& other);

  uint64_t max() const { return max_; }
  // By nearest rank; 0 if empty.
  uint64_t percentile(uint32_t percent) const;

  // Calls visit(bucket, count) until all durations are counted. A bucket may come more than once.
  template <typename Visit>
  void for_each_bucket(Visit visit) const {
    for (const uint64_t sample : samples_) visit(Buckets::bucket_of(sample), 1);
    if (histogram_ == nullptr) return;
    for (size_t i = 0; i < histogram_->octaves.size(); i++) {
      const Octave* octave = histogram_->octaves[i].get();
      for (size_t j = 0; octave != nullptr && j < octave->size(); j++) {
        if ((*octave)[j] != 0) visit(i * Buckets::kPerOctave + j, (*octave)[j]);
      }
    }
    for (const auto& [bucket, count] : histogram_->carried) visit(bucket, count);
  }

 private:
  // Reading a recording mostly waits for these counts to reach the cache, so they are small: 16
  // bits each, and only for the octaves in use.
  using Octave = std::array<uint16_t, Buckets::kPerOctave>;
  struct Histogram {
    std::array<std::unique_ptr<Octave>, Buckets::kBuckets / Buckets::kPerOctave> octaves;
    std::map<size_t, uint64_t> carried;  // by bucket, what its 16 bits have lost
  };

  void add_sample(uint64_t nanoseconds);
  void start_histogram();
  void carry(size_t bucket);

  void count_in_bucket(uint64_t nanoseconds) {
    const size_t bucket = Buckets::bucket_of(nanoseconds);
    std::unique_ptr<Octave>& octave = histogram_->octaves[bucket / Buckets::kPerOctave];
    if (octave == nullptr) [[unlikely]] {
      octave = std::make_unique<Octave>();
    }
    if (++(*octave)[bucket % Buckets::kPerOctave] == 0) carry(bucket);
  }

  uint64_t max_ = 0;
  std::unique_ptr<Histogram> histogram_;
  std::vector<uint64_t> samples_;  // until there is a histogram
};

}  // namespace ftrace::reader
