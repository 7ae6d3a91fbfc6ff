#include "ftrace/outputs/identities.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/sort.h"
#include "ftrace/format/names/short_name.h"
#include "ftrace/program/symbol_files.h"

namespace ftrace {
namespace {

std::string_view keep(std::string_view text, Arena& arena) {
  char* copy = arena.allocate(text.size());
  return {copy, copy != nullptr ? store_text(copy, text) : nullptr};
}

std::string_view file_name(std::string_view path) { return tail(path, path.rfind('/') + 1); }

// Whether the symbol names one function in the whole program, however many objects have a copy.
// An identifier may look like the mark of a static name, which errs on the safe side.
bool is_external_cxx(std::string_view symbol) {
  for (std::string_view rest = symbol; rest.size() > 1; rest.remove_prefix(1)) {
    if ((rest[0] == 'L' && rest[1] >= '1' && rest[1] <= '9') || rest[0] == '$' ||
        has_prefix(rest, "_GLOBAL__N")) {
      return false;
    }
  }
  return has_prefix(symbol, "_Z");
}

}  // namespace

std::string_view full_name_of(const Function& function, std::string_view symbol,
                              std::span<char, kMaxNameBytes> out) {
  const std::string_view name(out.data(), full_name(symbol, out));
  if (name.empty() || has_prefix(name, "_Z")) return function.noted_name();
  // A numeric suffix is kept, such as the number of an OpenMP region.
  const std::string_view number = tail(symbol, symbol.rfind('.'));
  Text rest({out.data() + name.size() - 1, out.size() - name.size() + 1});
  const char last = name.back();
  rest << std::string_view(&last, 1) << (number.size() > 1 && number[1] <= '9' ? number : "")
       << tail(function.noted_name(), function.first_name().size());
  return {name.data(), name.size() + tail(rest.view(), 1).size()};
}

void identify_functions(const Module& module, bool wants_full_names, ProbeTable& probes,
                        Arena& arena) {
  Identity* const identities = arena.allocate<Identity>(module.functions.size());
  if (identities == nullptr || module.functions.empty()) return;
  SymbolFiles files(module.image, module.link->name, module.link->is_executable != 0);
  SymbolTable symbols = module.symbols;
  Message problem;
  if (symbols.size() == 0) files.read_symbols(symbols, problem);
  // The keys of the functions that are not clones.
  Scratch<Keyed> originals(symbols.size());
  if (!originals) return;

  const uint64_t module_key = hash_text(module.path);
  const uint32_t first_id = module.functions.front()->id;
  const std::string_view module_name = keep(file_name(module.path), arena);
  std::string_view source;
  uint64_t object_key = module_key;
  for (size_t i = 0; i < symbols.size(); i++) {
    const std::optional<ElfSymbol> symbol = symbols.at(i);
    if (symbol && symbol->is_file) {
      source = keep(file_name(symbol->name), arena);
      object_key = module_key + (source.empty() ? 0 : i);
    }
    const Function* function = symbol && symbol->is_function
                                   ? module.function_at(module.image.bias() + symbol->address)
                                   : nullptr;
    if (function == nullptr || !probes.of(*function).is_traced) continue;
    Identity& identity = identities[function->id - first_id];
    char name[kMaxNameBytes];
    if (function->all_names_bytes != 0 &&
        function->first_name() != std::string_view(name, short_name(symbol->name, name)))
      continue;
    const std::string_view stem = without_copy_suffixes(symbol->name);
    // If a destructor has two symbols, its clones are named after the one that sorts later.
    identity.is_complete |= !identity.symbol.empty() && stem != identity.symbol;
    if (stem < identity.symbol) continue;
    const bool is_static = symbol->is_local && !is_external_cxx(stem);
    const uint64_t owner = is_static                                      ? object_key
                           : symbol->is_global || !has_prefix(stem, "_Z") ? module_key
                                                                          : 0;
    identity.key = hash_text(stem, owner + 1);
    identity.symbol = keep(stem, arena);
    identity.place = is_static ? source : "";
    // LTO gives each static function a unique suffix, so only the name of its source file is lost.
    if (has_prefix(tail(symbol->name, stem.size()), ".lto_priv"))
      identity.key = hash_text(head(symbol->name, stem.size() + sizeof ".lto_priv.0"), module_key);
    if (symbol->name[stem.size()] == '\0') originals.push({identity.key, 0});
  }
  sort_by_key(originals);

  for (const Function* function : module.functions) {
    Identity& identity = identities[function->id - first_id];
    Probe* probe = probes.make(*function);
    if (probe == nullptr || !probe->is_traced) continue;
    // The clones of a global function are local symbols.
    const uint64_t global_key = hash_text(identity.symbol, module_key + 1);
    if (!has_key(originals, identity.key) && has_key(originals, global_key))
      identity.key = global_key;
    if (identity.symbol.empty())
      identity.key = module_key + function->address - module.image.bias();
    if (identity.place.empty()) identity.place = module_name;
    char name[kMaxNameBytes];
    if (wants_full_names)
      identity.name = keep(full_name_of(*function, identity.symbol, name), arena);
    if (identity.name.empty()) identity.name = function->name();
    identity.module = module_name;
    identity.address = function->address - module.image.bias();
    probe->identity = &identity;
  }
}

}  // namespace ftrace
