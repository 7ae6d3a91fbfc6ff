// The names of a planned module's functions, where its symbol table alone would mislead.
#pragma once

#include "ftrace/base/memory.h"
#include "ftrace/base/sort.h"
#include "ftrace/plans/plan_file.h"
#include "ftrace/program/image.h"

namespace ftrace::plans {

// Visits each name that the module exports for a function, with that function's address as linked.
// The functions of an IFUNC are those that its resolver may choose. `plan` may be null.
template <typename Visit>
void for_each_export(const Image& image, const Plan* plan, Visit visit) {
  const SymbolTable exports = image.dynamic_symbols();
  for (size_t i = 0; i < exports.size(); i++) {
    const std::optional<ElfSymbol> symbol = exports.at(i);
    if (!symbol || !symbol->is_defined) continue;
    if (symbol->is_function) visit(*symbol, symbol->address);
    if (!symbol->is_indirect || plan == nullptr) continue;
    for (const plan::Implementation& each : plan->implementations_of(symbol->address)) {
      visit(*symbol, each.address);
    }
  }
}

// Adds the hash_text() of each name that the module imports, as far as there is room.
void add_imports(const Image& image, Scratch<Keyed>& imports);

// A copy of `symbols` in which a function that an IFUNC may choose has at least that IFUNC's name.
// If there are any of the sorted `imports`, an exported function has only the names that are among
// them, or failing that, only those that it is exported under. The copy is empty if `symbols` will
// do as it is, or there is no memory.
SymbolTable name_as_called(const SymbolTable& symbols, const Image& image, const Plan& plan,
                           const Scratch<Keyed>& imports, Arena& arena);

}  // namespace ftrace::plans
