// Finds the item that holds an address, in constant time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tool/planner/elf_module.h"

namespace ftrace::planner {

// Of an instruction, a piece or a unit.
using Index = uint32_t;
inline constexpr Index kNoIndex = UINT32_MAX;

template <typename Item, Address kBlockBytes>
class RangeIndex {
 public:
  RangeIndex() = default;
  // The items' ranges are in order and within `whole`. The items must stay where they are.
  RangeIndex(std::span<const Item> items, Range whole) : items_(items), whole_(whole) {
    Index index = 0;
    for (uint64_t start = whole.start; start < whole.end; start += kBlockBytes) {
      while (index < items.size() && items[index].range().end <= start) index++;
      first_in_block_.push_back(index);
    }
  }

  Index find(uint64_t address) const {
    if (!whole_.contains(address)) return kNoIndex;
    Index index = first_in_block_[(address - whole_.start) / kBlockBytes];
    while (index < items_.size() && items_[index].range().end <= address) index++;
    return index < items_.size() && items_[index].range().start <= address ? index : kNoIndex;
  }

 private:
  std::span<const Item> items_;
  Range whole_ = {};
  std::vector<Index> first_in_block_;  // The first item that ends past the block's start.
};

}  // namespace ftrace::planner
