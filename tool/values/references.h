// Who calls a function, and whether its address is taken. The bytes are searched and not decoded,
// so a few references are missed, and one in some billions of other bytes looks like one.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "tool/planner/elf_module.h"

namespace ftrace::values {

struct References {
  static constexpr size_t kMostKept = 4096;
  static constexpr size_t kFew = 32;  // So many are worth a closer look at each.

  std::vector<uint64_t> return_addresses;  // Of its first kMostKept calls.
  std::vector<uint64_t> jumps;             // Where its first tail calls are.
  bool is_address_taken = false;
};

// By the address of each of these functions.
std::unordered_map<uint64_t, References> find_references(const planner::ElfModule& module,
                                                         std::span<const uint64_t> functions);

}  // namespace ftrace::values
