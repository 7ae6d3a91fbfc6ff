#include "tool/view/query/waits.h"

#include <algorithm>

namespace ftrace::view {
namespace {

struct WaitAdder final : reader::CallSink {
  WaitAdder(const WaitTotals& before, uint64_t until) : totals(before), until_ns(until) {}

  void wait(const reader::Wait& wait) override {
    reader::Wait part = wait;
    part.end_ns = std::min(wait.end_ns, until_ns);
    if (wait.start_ns < until_ns) totals.add(part);
  }

  WaitTotals totals;
  uint64_t until_ns;
};

}  // namespace

WaitTotals waits_until(const Index& index, const ThreadIndex& thread, uint64_t time_ns) {
  if (thread.chunks.empty() || !index.trace().has_waits) return {};
  const size_t chunk = std::min(thread.first_chunk_from(time_ns), thread.chunks.size() - 1);
  WaitAdder adder(thread.chunks[chunk].waits_before, time_ns);
  index.replay(thread.stretch(chunk, chunk), adder);
  return adder.totals;
}

}  // namespace ftrace::view
