// A module with its symbols and its DWARF, wherever those are. Each is read when first needed.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "tool/planner/module_file.h"
#include "tool/reader/program/debug_info.h"
#include "tool/values/definitions.h"
#include "tool/values/references.h"
#include "tool/values/register_use.h"

namespace ftrace::values {

// .isra, .constprop, .part, .llvm, .specialized and the like mark a copy that may have been
// changed.
bool is_copy(const planner::Symbol& symbol);

inline bool is_weak(const planner::Symbol& symbol) {
  return ELF64_ST_BIND(symbol.entry.st_info) == STB_WEAK;
}

class Module {
 public:
  // Throws a planner::Refusal for a file that is malformed.
  explicit Module(planner::ModuleFile& file) : file_(file), elf_(file.bytes()) {}

  const planner::ElfModule& elf() const { return elf_; }

  // By address.
  std::span<const planner::Symbol> functions();
  // The symbols of the function that holds this address.
  std::span<const planner::Symbol> symbols_at(uint64_t address);
  // What the code does from this address to the end of its function.
  RegisterUse use_from(uint64_t address, Reach reach = Reach::kNear);
  const References& references_to(uint64_t function);

  // These are null if it has no DWARF.
  Dwarf* dwarf();
  reader::DebugInfo* debug_info();
  Definitions* definitions();
  // The debugging entry of the function that starts at this address.
  std::optional<Dwarf_Die> entry_of(uint64_t address);

  // Why some of its DWARF could not be read so far. It is empty if all could, or there is none.
  std::string problem() const;

 private:
  planner::ModuleFile& file_;
  const planner::ElfModule elf_;
  std::optional<std::vector<planner::Symbol>> functions_;
  std::optional<std::unordered_map<uint64_t, References>> references_;
  std::optional<Dwarf*> dwarf_;
  std::unique_ptr<reader::DebugInfo> debug_info_;
  std::unique_ptr<Definitions> definitions_;
  std::string problem_;
};

}  // namespace ftrace::values
