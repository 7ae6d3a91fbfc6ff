// A short name may stand for several functions. This reads a module's symbols again for a trace
// that needs to tell those apart, or that shows full names.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/base/memory.h"
#include "ftrace/format/log_line.h"
#include "ftrace/outputs/probe.h"
#include "ftrace/program/module.h"

namespace ftrace {

struct Identity {
  // It is the same for a function's clones, and for the copies of an inline one in several modules.
  uint64_t key;
  std::string_view symbol;  // It has no suffix of a clone, and is empty if it is not known.
  std::string_view place;   // The source file of a static function, or else the module.
  std::string_view name;    // As the log shows it.
  std::string_view module;
  uintptr_t address;  // As linked.
  bool is_complete;   // Its code is that of two symbols, as with the variants of most destructors.
};

// Gives an Identity to the probe of each traced function, as far as the memory goes.
void identify_functions(const Module& module, bool wants_full_names, ProbeTable& probes,
                        Arena& arena);

// Writes the function's name with its parameters and template arguments, and returns it.
std::string_view full_name_of(const Function& function, std::string_view symbol,
                              std::span<char, kMaxNameBytes> out);

}  // namespace ftrace
