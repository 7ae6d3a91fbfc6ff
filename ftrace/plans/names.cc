#include "ftrace/plans/names.h"

#include "ftrace/base/bytes.h"

namespace ftrace::plans {
namespace {

// A symbol table spells a symbol's version after its name.
std::string_view without_version(std::string_view name) { return head(name, name.find('@')); }

// glibc's headers turn a call of sscanf into one of __isoc99_sscanf, and so on.
std::string_view as_written(std::string_view name) {
  const bool is_redirected = has_prefix(name, "__isoc99_") || has_prefix(name, "__isoc23_");
  return is_redirected ? tail(name, std::size("__isoc99_") - 1) : name;
}

Elf64_Sym function_symbol(uint64_t address, uint64_t bytes) {
  return {0, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, SHN_ABS, address, bytes};
}

}  // namespace

void add_imports(const Image& image, Scratch<Keyed>& imports) {
  const SymbolTable symbols = image.dynamic_symbols();
  for (size_t i = 0; i < symbols.size() && imports.size() < imports.room().size(); i++) {
    const std::optional<ElfSymbol> symbol = symbols.at(i);
    if (symbol && !symbol->is_defined) imports.push({hash_text(symbol->name), 0});
  }
}

SymbolTable name_as_called(const SymbolTable& symbols, const Image& image, const Plan& plan,
                           const Scratch<Keyed>& imports, Arena& arena) {
  const auto is_imported = [&](const ElfSymbol& symbol) {
    return imports.size() != 0 && has_key(imports, hash_text(symbol.name));
  };
  const bool is_called = imports.size() != 0;
  size_t changes = 0;
  for_each_export(image, &plan, [&](const ElfSymbol& symbol, uint64_t /*address*/) {
    changes += symbol.is_indirect || is_called ? 1 : 0;
  });
  if (changes == 0 && plan.symbols().size() == 0) return {};

  Scratch<Keyed> renamed(changes);
  Scratch<Keyed> imported(changes);
  Scratch<Keyed> named(symbols.size());
  if (!renamed || !imported || !named) return {};
  for_each_export(image, &plan, [&](const ElfSymbol& symbol, uint64_t address) {
    if (is_called) renamed.push({address, 0});
    if (is_imported(symbol)) imported.push({address, 0});
  });
  for (size_t i = 0; i < symbols.size(); i++) {
    const std::optional<ElfSymbol> symbol = symbols.at(i);
    if (symbol && symbol->is_function && symbol->is_defined) named.push({symbol->address, 0});
  }
  if (!sort_by_key(renamed) || !sort_by_key(imported) || !sort_by_key(named)) return {};

  const auto for_each_symbol = [&](auto visit) {
    for (size_t i = 0; i < symbols.size(); i++) {
      const std::optional<ElfSymbol> symbol = symbols.at(i);
      if (symbol &&
          (symbol->is_file || (symbol->is_function && !has_key(renamed, symbol->address)))) {
        visit(load<Elf64_Sym>(symbols.entry(i)), without_version(symbol->name));
      }
    }
    for_each_export(image, &plan, [&](const ElfSymbol& symbol, uint64_t address) {
      if (is_called ? is_imported(symbol) || !has_key(imported, address)
                    : symbol.is_indirect && !has_key(named, address)) {
        visit(function_symbol(address, symbol.is_indirect ? 0 : symbol.size),
              is_called ? as_written(symbol.name) : symbol.name);
      }
    });
  };
  size_t entry_bytes = 0;
  size_t name_bytes = 1;
  for_each_symbol([&](const Elf64_Sym& entry, std::string_view name) {
    entry_bytes += sizeof entry;
    name_bytes += name.size() + 1;
  });
  char* const entries =
      name_bytes <= UINT32_MAX ? arena.allocate(entry_bytes + name_bytes) : nullptr;
  if (entries == nullptr) return {};
  char* const names = entries + entry_bytes;
  char* next_entry = entries;
  char* next_name = names + 1;
  for_each_symbol([&](Elf64_Sym entry, std::string_view name) {
    entry.st_name = next_name - names;
    next_entry = store(next_entry, entry);
    next_name = store_text(next_name, name) + 1;
  });
  return {{entries, entry_bytes}, {names, name_bytes}};
}

}  // namespace ftrace::plans
