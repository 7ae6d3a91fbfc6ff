// Finds a module's functions and sleds: from its exact tables, and from its symbols for objects
// that were built with nothing but -mnop-mcount. It reads the code and changes nothing.
#pragma once

#include <cstdint>

#include "ftrace/abi/services.h"
#include "ftrace/base/memory.h"
#include "ftrace/base/sort.h"
#include "ftrace/program/elf_file.h"
#include "ftrace/program/module.h"

namespace ftrace {

struct Discovery {
  bool out_of_memory;
  bool out_of_ids;
  size_t corrupt_symbols;  // left out
};

// Fills in the functions and sleds of `module`, whose image and path are set. The ids that it gives
// follow `last_id`, which it advances.
Discovery discover(const ModuleLink& link, const SymbolTable& symbols, Arena& arena,
                   uint32_t& last_id, Module& module);

// Fills in only the functions, of a module that has no sleds. The keys of `starts` are their
// addresses, in order.
Discovery name_functions(const Scratch<Keyed>& starts, const SymbolTable& symbols, Arena& arena,
                         uint32_t& last_id, Module& module);

}  // namespace ftrace
