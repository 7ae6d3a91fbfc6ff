#include "tool/reader/analysis/distribution.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ftrace::reader {
namespace {

constexpr size_t kMaxSamples = 128;

}  // namespace

void Distribution::add_sample(uint64_t nanoseconds) {
  if (samples_.size() < kMaxSamples) return samples_.push_back(nanoseconds);
  start_histogram();
  count_in_bucket(nanoseconds);
}

void Distribution::start_histogram() {
  histogram_ = std::make_unique<Histogram>();
  for (const uint64_t sample : std::exchange(samples_, {})) count_in_bucket(sample);
}

void Distribution::add_all(const Distribution& other) {
  for (const uint64_t sample : other.samples_) add(sample);
  if (other.histogram_ == nullptr) return;
  if (histogram_ == nullptr) start_histogram();
  max_ = std::max(max_, other.max_);
  other.for_each_bucket([&](size_t bucket, uint64_t count) {
    std::unique_ptr<Octave>& octave = histogram_->octaves[bucket / Buckets::kPerOctave];
    if (octave == nullptr) octave = std::make_unique<Octave>();
    uint16_t& low_bits = (*octave)[bucket % Buckets::kPerOctave];
    const uint64_t sum = low_bits + count;
    low_bits = static_cast<uint16_t>(sum);
    if (sum != low_bits) histogram_->carried[bucket] += sum - low_bits;
  });
}

void Distribution::carry(size_t bucket) { histogram_->carried[bucket] += UINT16_MAX + 1; }

uint64_t Distribution::percentile(uint32_t percent) const {
  if (histogram_ == nullptr) {
    if (samples_.empty()) return 0;
    std::vector<uint64_t> sorted = samples_;
    std::ranges::sort(sorted);
    return sorted[nearest_rank(sorted.size(), percent) - 1];
  }
  std::vector<uint64_t> counts(Buckets::bucket_of(max_) + Buckets::kPerOctave);
  for (size_t i = 0; i < histogram_->octaves.size(); i++) {
    const std::unique_ptr<Octave>& octave = histogram_->octaves[i];
    if (octave != nullptr) std::ranges::copy(*octave, &counts[i * Buckets::kPerOctave]);
  }
  for (const auto& [bucket, count] : histogram_->carried) counts[bucket] += count;
  const uint64_t total = std::accumulate(counts.begin(), counts.end(), uint64_t{0});
  return Buckets::percentile(counts, total, percent, max_);
}

}  // namespace ftrace::reader
