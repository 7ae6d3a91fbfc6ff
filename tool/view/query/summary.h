// The figures of a stretch of time, for each function and for each chain of calls. Summaries of
// neighbouring stretches add up to the summary of both.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "tool/reader/analysis/distribution.h"
#include "tool/reader/trace/symbols.h"

namespace ftrace::view {

using reader::NameId;

// These mean what they do in `ftrace report`. All that a usual call touches is in one cache line.
struct alignas(64) FunctionFigures {
  NameId name = 0;
  uint32_t open_calls = 0;  // used while events are added
  bool seen = false;
  uint64_t calls = 0;
  uint64_t total_ns = 0;
  uint64_t self_ns = 0;
  reader::Distribution durations = {};
  uint64_t doubtful_ns = 0;  // the part of self_ns that lies just before ends that were not seen
};

// All the calls of one function that have the same callers.
struct Chain {
  NameId name = 0;
  uint32_t parent = 0;
  uint64_t calls = 0;
  uint64_t self_ns = 0;
};

class Summary {
 public:
  // Past this many chains, a new one becomes part of its caller's "(other calls)".
  static constexpr size_t kMaxChains = 1'000'000;

  // Indexes into `chains` and `functions`.
  struct Link {
    uint32_t chain = 0;
    uint32_t function = 0;
  };

  // Finds the callee `name` of a chain, and adds it if it is new.
  Link callee(uint32_t parent, NameId name) {
    const uint64_t key = uint64_t{parent} << 32 | name;
    const Slot& slot = slot_for(key);
    return slot.key == key ? slot.link : add_callee(parent, name);
  }

  uint32_t function_index(NameId name);
  void add(const Summary& other);
  // Frees what only adding to this summary needs.
  void seal();
  size_t memory_bytes() const;

  std::vector<Chain> chains = {Chain()};  // the first is the root, and parents come first
  std::vector<FunctionFigures> functions;
  bool overflowed = false;

 private:
  static constexpr uint64_t kEmpty = UINT64_MAX;
  struct Slot {
    uint64_t key = kEmpty;
    Link link;
  };

  // The table is searched on every call of the trace, so it is a flat one with linear probing.
  Slot& slot_for(uint64_t key) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const size_t mask = slots_.size() - 1;
    size_t i = key * kGoldenRatio >> 40 & mask;
    while (slots_[i].key != key && slots_[i].key != kEmpty) i = (i + 1) & mask;
    return slots_[i];
  }

  Link add_callee(uint32_t parent, NameId name);

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::unordered_map<NameId, uint32_t> function_indexes_;
};

}  // namespace ftrace::view
