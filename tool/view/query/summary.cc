#include "tool/view/query/summary.h"

#include <utility>

namespace ftrace::view {

uint32_t Summary::function_index(NameId name) {
  const auto [entry, is_new] = function_indexes_.try_emplace(name, functions.size());
  if (is_new) functions.push_back({.name = name});
  return entry->second;
}

Summary::Link Summary::add_callee(uint32_t parent, NameId name) {
  const uint32_t function = function_index(name);
  if (chains[parent].name == reader::kOtherCalls) return {parent, function};
  if (chains.size() >= kMaxChains && name != reader::kOtherCalls) {
    overflowed = true;
    return {callee(parent, reader::kOtherCalls).chain, function};
  }
  // A collision costs a mispredicted branch on every such call, so a small table is kept sparse.
  constexpr size_t kSmallTableSlots = 1 << 17;
  if ((slots_.size() < kSmallTableSlots ? 16 : 2) * chains.size() >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.key != kEmpty) slot_for(slot.key) = slot;
    }
  }
  const Slot slot = {uint64_t{parent} << 32 | name,
                     {static_cast<uint32_t>(chains.size()), function}};
  chains.push_back({.name = name, .parent = parent});
  slot_for(slot.key) = slot;
  return slot.link;
}

void Summary::add(const Summary& other) {
  overflowed |= other.overflowed;
  std::vector<uint32_t> ours(other.chains.size());
  for (size_t i = 1; i < other.chains.size(); i++) {
    const Chain& theirs = other.chains[i];
    ours[i] = callee(ours[theirs.parent], theirs.name).chain;
    chains[ours[i]].calls += theirs.calls;
    chains[ours[i]].self_ns += theirs.self_ns;
  }
  for (const FunctionFigures& theirs : other.functions) {
    FunctionFigures& function = functions[function_index(theirs.name)];
    function.seen |= theirs.seen;
    function.calls += theirs.calls;
    function.total_ns += theirs.total_ns;
    function.self_ns += theirs.self_ns;
    function.doubtful_ns += theirs.doubtful_ns;
    function.durations.add_all(theirs.durations);
  }
}

void Summary::seal() {
  slots_ = std::vector<Slot>();
  function_indexes_ = std::unordered_map<NameId, uint32_t>();
  chains.shrink_to_fit();
}

size_t Summary::memory_bytes() const {
  constexpr uint64_t kHistogramBytes = 2048;
  size_t bytes = chains.size() * sizeof(Chain);
  for (const FunctionFigures& function : functions) {
    bytes += sizeof function + std::min(2 * sizeof(uint64_t) * function.calls, kHistogramBytes);
  }
  return bytes;
}

}  // namespace ftrace::view
