#include "tool/values/module.h"

#include <elfutils/libdwfl.h>

#include <algorithm>

namespace ftrace::values {
namespace {

uint64_t address_of(const planner::Symbol& symbol) { return symbol.entry.st_value; }

}  // namespace

bool is_copy(const planner::Symbol& symbol) {
  for (std::string_view rest = tail(symbol.name, symbol.name.find('.')); !rest.empty();) {
    const std::string_view word = take_field(rest, '.');
    if (word.find_first_not_of("0123456789") != std::string_view::npos && word != "lto_priv" &&
        word != "localalias") {
      return true;
    }
  }
  return false;
}

std::span<const planner::Symbol> Module::functions() {
  if (functions_) return *functions_;
  std::vector<planner::Symbol>& symbols = functions_.emplace();
  file_.read_symbols(elf_, symbols);
  std::erase_if(symbols, [](const planner::Symbol& symbol) {
    return !symbol.is_defined() || symbol.type() != STT_FUNC;
  });
  for (planner::Symbol& symbol : symbols) symbol.name = head(symbol.name, symbol.name.find('@'));
  std::ranges::stable_sort(symbols, {}, address_of);
  return symbols;
}

std::span<const planner::Symbol> Module::symbols_at(uint64_t address) {
  const std::span<const planner::Symbol> all = functions();
  const auto end = std::ranges::upper_bound(all, address, {}, address_of);
  if (end == all.begin()) return {};
  const Elf64_Sym& last = end[-1].entry;
  if (address - last.st_value >= std::max<uint64_t>(last.st_size, 1)) return {};
  return {std::ranges::lower_bound(all, last.st_value, {}, address_of), end};
}

RegisterUse Module::use_from(uint64_t address, Reach reach) {
  const std::span<const planner::Symbol> symbols = symbols_at(address);
  if (symbols.empty())
    return {.spread = ~Registers{0}, .written = ~Registers{0}, .moves_stack_pointer = true};
  const Elf64_Sym& symbol = symbols.back().entry;
  return register_use(elf_, address, {symbol.st_value, symbol.st_value + symbol.st_size}, reach);
}

const References& Module::references_to(uint64_t function) {
  if (!references_) {
    std::vector<uint64_t> addresses;
    for (const planner::Symbol& symbol : functions()) addresses.push_back(address_of(symbol));
    references_ = find_references(elf_, addresses);
  }
  return (*references_)[function];
}

Dwarf* Module::dwarf() {
  if (dwarf_) return *dwarf_;
  functions();
  Dwarf_Addr unused = 0;
  Dwarf* dwarf = dwfl_module_getdwarf(file_.debug_module(), &unused);
  const std::string error = dwfl_errmsg(-1);
  if (dwarf != nullptr) {
    debug_info_ = std::make_unique<reader::DebugInfo>(dwarf);
    definitions_ = std::make_unique<Definitions>(dwarf);
  } else if (const planner::Section* section = elf_.section(".debug_info")) {
    const bool is_compressed = (section->header.sh_flags & SHF_COMPRESSED) != 0;
    problem_ = is_compressed ? "libdw cannot decompress it; link with -gz=zlib" : error;
  }
  return dwarf_.emplace(dwarf);
}

reader::DebugInfo* Module::debug_info() { return dwarf() != nullptr ? debug_info_.get() : nullptr; }

Definitions* Module::definitions() { return dwarf() != nullptr ? definitions_.get() : nullptr; }

std::optional<Dwarf_Die> Module::entry_of(uint64_t address) {
  Dwarf_Die* die = debug_info() != nullptr ? debug_info_->entry_at(address) : nullptr;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  // Of a function in a hot and a cold part, both compilers list the entry's first.
  if (die == nullptr || dwarf_ranges(die, 0, &base, &start, &end) <= 0 || start != address)
    return {};
  return *die;
}

std::string Module::problem() const {
  return debug_info_ != nullptr ? debug_info_->problem() : problem_;
}

}  // namespace ftrace::values
