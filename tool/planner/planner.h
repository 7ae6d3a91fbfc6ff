// Turns a module into a plan. docs/planner.md describes the steps.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tool/planner/placement.h"

namespace ftrace::planner {

// All that is known of a module, and where its sleds would go.
struct Analysis {
  // With `ignores_sleds`, any that the module has are code like the rest.
  Analysis(const ElfModule& module, std::span<const Symbol> symbols, bool ignores_sleds = false);

  Code code;
  std::vector<Unit> units;
  std::vector<std::vector<Step>> steps;  // For each unit.
};

bool has_sleds(const ElfModule& module);
// Throws a Refusal for a module that is well-formed but must not be patched.
void check_can_be_planned(const ElfModule& module);

// With `carries_symbols`, the plan holds the names of the functions. `flags` are the header's.
std::string write_plan(const Analysis& analysis, std::span<const Symbol> symbols,
                       bool carries_symbols, uint32_t flags = 0);
// A plan that says why there is none.
std::string write_refusal(std::string_view file, std::string_view refusal);

}  // namespace ftrace::planner
