// Lays out the file that ftrace/abi/plan.h describes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ftrace/abi/plan.h"
#include "tool/planner/unwind_table.h"

namespace ftrace::planner {

// Where the trampolines start.
inline constexpr uint32_t kTextOffset = 512;

struct PlanParts {
  uint64_t module_bytes = 0;
  std::string build_id;
  std::string refusal;
  uint32_t flags = 0;
  uint32_t system_calls = 0;
  uint32_t missed_system_calls = 0;
  uint32_t missed_functions = 0;
  std::string text;
  UnwindTable unwind;
  std::vector<plan::Unit> units;
  std::vector<plan::Window> windows;  // Their `contents` count from the start of the next field.
  std::string window_contents;
  std::vector<plan::Sled> sleds;
  std::vector<plan::Move> moves;
  std::vector<plan::Fixup> fixups;
  std::vector<plan::Implementation> implementations;
  std::vector<Elf64_Sym> symbols;
  std::string symbol_names;
};

// Throws a Refusal if it would be too large.
std::string write_plan_file(PlanParts parts);

// The header of a plan of this version that is whole and undamaged, or nothing.
std::optional<plan::Header> check_plan_file(std::string_view file);

}  // namespace ftrace::planner
