// Sums up any range of time. Each thread is divided into sections of many chunks, whose summaries
// are kept, so a range costs no more decoding than the sections at its two ends.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "tool/view/index/index.h"
#include "tool/view/query/scope.h"
#include "tool/view/query/summary.h"

namespace ftrace::view {

class Summaries {
 public:
  static constexpr uint64_t kDefaultSectionBytes = 4 << 20;

  // Sections are larger than `section_bytes` in a very large trace.
  explicit Summaries(const Index& index, uint64_t section_bytes = kDefaultSectionBytes);

  // Gives the figures of `ftrace report --from --to --thread`. Waits for the index.
  Summary of(const Scope& scope, const Cancellation& cancellation = {});
  // How far the latest range has come, from 0 to 1.
  double progress() const { return progress_; }

 private:
  struct Part;
  struct Section {
    uint32_t thread;
    size_t first_chunk;
    size_t last_chunk;
  };

  void divide(uint32_t thread, size_t& next_chunk, std::vector<Section>& sections) const;
  void follow_index(const std::stop_token& stop);
  bool has_room();
  std::shared_ptr<const Part> whole_part_of(const Section& section);
  std::shared_ptr<const Part> part_of(const Section& section, uint64_t from_ns, uint64_t to_ns);

  const Index& index_;
  uint64_t section_bytes_;
  std::once_flag divided_;
  std::vector<Section> sections_;
  std::mutex kept_mutex_;
  // By thread and first chunk.
  std::map<std::pair<uint32_t, size_t>, std::shared_ptr<const Part>> kept_;
  size_t kept_bytes_ = 0;
  std::atomic<double> progress_ = 0;
  std::jthread follower_;
};

}  // namespace ftrace::view
