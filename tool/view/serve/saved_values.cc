#include "tool/view/serve/saved_values.h"

#include <algorithm>

#include "tool/view/serve/page.h"
#include "tool/view/serve/replies.h"

namespace ftrace::view {
namespace {

// However well they compress, more than this would make the page slow to open.
constexpr size_t kMaxCalls = 300'000;
constexpr size_t kMaxBytes = 32 << 20;

class Collector {
 public:
  explicit Collector(uint64_t shortest_ns) : shortest_ns_(shortest_ns) {}

  uint64_t shortest_ns() const { return shortest_ns_; }
  const std::vector<FoundCall>& calls() const { return calls_; }

  void add(const Call& call) {
    if (!call.began_here || call.values.empty() || is_too_short(call)) return;
    calls_.emplace_back(call);
    bytes_ += call.values.size();
    while (calls_.size() > kMaxCalls || bytes_ > kMaxBytes) drop_shortest();
  }

  // Doubles the limit until some call has gone.
  void drop_shortest() {
    const auto goes = [this](const FoundCall& call) {
      if (is_too_short(call)) bytes_ -= call.kept_values.size();
      return is_too_short(call);
    };
    do {
      shortest_ns_ = std::bit_ceil(shortest_ns_ + 1);
    } while (std::erase_if(calls_, goes) == 0);
  }

 private:
  bool is_too_short(const Call& call) const { return call.end_ns - call.start_ns < shortest_ns_; }

  uint64_t shortest_ns_;
  std::vector<FoundCall> calls_;
  size_t bytes_ = 0;
};

}  // namespace

SavedValues save_values(const Index& index, uint64_t grain_ns, size_t room_bytes) {
  Collector collector(grain_ns);
  for (uint32_t number = 0; number < index.threads().size(); number++) {
    const std::vector<Chunk>& chunks = index.threads()[number].chunks;
    for (size_t i = 0; i < chunks.size(); i++) {
      if (!chunks[i].has_values) continue;
      visit_chunk(index, number, i, [&](const Call& call) { collector.add(call); });
    }
  }
  for (;; collector.drop_shortest()) {
    const std::string elements =
        data_element("values", values_json(index, collector.calls())) +
        data_element("values-from", std::to_string(collector.shortest_ns()));
    if (elements.size() <= room_bytes || collector.calls().empty()) {
      return {elements, collector.shortest_ns()};
    }
  }
}

}  // namespace ftrace::view
