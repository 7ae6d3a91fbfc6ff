#include "tool/values/references.h"

#include <algorithm>

namespace ftrace::values {
namespace {

using Found = std::unordered_map<uint64_t, References>;

References* at(Found& found, uint64_t address) {
  const auto known = found.find(address);
  return known != found.end() ? &known->second : nullptr;
}

void keep(std::vector<uint64_t>& list, uint64_t address) {
  if (list.size() < References::kMostKept) list.push_back(address);
}

void search_code(const planner::ElfModule& module, planner::Range range, Found& found) {
  constexpr uint8_t kCall = 0xe8;
  constexpr uint8_t kJump = 0xe9;
  constexpr uint8_t kBranches = 0x80;
  constexpr uint8_t kLea = 0x8d;
  constexpr uint8_t kMoveConstant = 0xb8;
  const std::string_view code = module.bytes_from(range.start).substr(0, range.end - range.start);
  const bool is_fixed = module.has_fixed_addresses();
  for (size_t i = 0; i + 5 <= code.size(); i++) {
    const auto byte = static_cast<uint8_t>(code[i]);
    const bool is_jump =
        byte == kJump || ((byte & 0xf0) == kBranches && i > 0 && code[i - 1] == 0x0f);
    const bool is_relative = byte == kCall || is_jump;
    const bool is_lea = (byte & 0xc7) == 5 && i > 0 && static_cast<uint8_t>(code[i - 1]) == kLea;
    const bool is_constant = is_fixed && (byte & 0xf8) == kMoveConstant;
    if (!is_relative && !is_lea && !is_constant) continue;
    const uint64_t end = range.start + i + 5;
    References* references = at(found, (is_constant ? 0 : end) + load<int32_t>(&code[i + 1]));
    if (references == nullptr) continue;
    if (byte == kCall) keep(references->return_addresses, end);
    if (is_jump) keep(references->jumps, end - 5);
    references->is_address_taken |= !is_relative;
  }
}

// Only the program's own data counts. Tables of sleds have addresses of functions too.
void search_data(const planner::ElfModule& module, Found& found) {
  const auto take = [&](uint64_t address) {
    if (References* references = at(found, address)) references->is_address_taken = true;
  };
  const std::vector<planner::Relocation> relocations = module.relocations();
  for (const char* name : {".data", ".data.rel.ro", ".rodata"}) {
    const planner::Section* section = module.section(name);
    if (section == nullptr) continue;
    for (const planner::Relocation& relocation : relocations) {
      if (relocation.place - section->header.sh_addr < section->bytes.size())
        take(relocation.value);
    }
    for (size_t i = 0; module.has_fixed_addresses() && i + 8 <= section->bytes.size(); i += 8)
      take(load<uint64_t>(&section->bytes[i]));
  }
}

}  // namespace

Found find_references(const planner::ElfModule& module, std::span<const uint64_t> functions) {
  Found found;
  for (const uint64_t address : functions) found.try_emplace(address);
  for (const planner::Range& range : module.code()) search_code(module, range, found);
  search_data(module, found);
  return found;
}

}  // namespace ftrace::values
