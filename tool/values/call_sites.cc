#include "tool/values/call_sites.h"

#include <algorithm>

#include "tool/values/dies.h"

namespace ftrace::values {
namespace {

constexpr int kMaxNesting = 64;

std::optional<Dwarf_Die> find_call(Dwarf_Die scope, uint64_t return_address, int depth = 0) {
  for (Dwarf_Die die : children_of(scope)) {
    const int tag = tag_of(die);
    if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
      Dwarf_Attribute attribute;
      Dwarf_Addr address = 0;
      const unsigned name = tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
      dwarf_formaddr(dwarf_attr(&die, name, &attribute), &address);
      if (address == return_address) return die;
    } else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
               depth < kMaxNesting) {
      if (const auto found = find_call(die, return_address, depth + 1)) return found;
    }
  }
  return {};
}

}  // namespace

std::vector<uint64_t> possible_short_jumps(Module& module, uint64_t function) {
  std::vector<uint64_t> places;
  constexpr uint8_t kShortJump = 0xeb;
  constexpr uint8_t kShortBranches = 0x70;
  for (int distance = INT8_MIN; distance <= INT8_MAX; distance++) {
    const uint64_t place = function - distance - 2;
    const uint16_t bytes = module.elf().read<uint16_t>(place).value_or(0);
    const bool is_jump = (bytes & 0xff) == kShortJump || (bytes & 0xf0) == kShortBranches;
    if (is_jump && static_cast<int8_t>(bytes >> 8) == distance) places.push_back(place);
  }
  return places;
}

std::vector<CallSite> all_calls_of(Module& module, uint64_t function) {
  const References& references = module.references_to(function);
  const std::vector<uint64_t>& all = references.return_addresses;
  std::vector<CallSite> calls;
  if (references.is_address_taken || !references.jumps.empty() || all.size() >= References::kFew ||
      !possible_short_jumps(module, function).empty()) {
    return calls;
  }
  for (const uint64_t address : all) {
    const auto looks_the_same = [&](uint64_t other) {
      return (other - address) % (1 << kPageBits) == 0;
    };
    if (std::ranges::count_if(all, looks_the_same) != 1) continue;
    const Dwarf_Die* caller = module.debug_info()->entry_at(address - 1);
    calls.push_back({address, caller != nullptr ? find_call(*caller, address) : std::nullopt});
  }
  return calls;
}

}  // namespace ftrace::values
