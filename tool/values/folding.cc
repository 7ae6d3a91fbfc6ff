#include "tool/values/folding.h"

#include <algorithm>
#include <array>

#include "ftrace/format/names/short_name.h"
#include "tool/values/dies.h"

namespace ftrace::values {
namespace {

std::string full_name_of(std::string_view symbol) {
  std::array<char, kMaxNameBytes> name;
  return {name.data(), full_name(symbol, name)};
}

void keep_what_is_like(const Signature& other, Layout& layout) {
  const std::vector<Parameter>& own = layout.signature.parameters;
  size_t alike = 0;
  while (alike < std::min(own.size(), other.parameters.size()) &&
         own[alike].type.looks_like(other.parameters[alike].type)) {
    alike++;
  }
  if (!layout.signature.result.looks_like(other.result)) {
    const std::optional<Place> result = convention_of(other).result;
    if (!result || result->is_indirect || layout.result.is_indirect) alike = 0;
    layout.result = {};
  }
  std::fill(layout.parameters.begin() + alike, layout.parameters.end(), Place());
  layout.spare.reset();
  layout.by_call.clear();
}

}  // namespace

void allow_for_folding(Module& module, Dwarf_Die function, std::span<const planner::Symbol> symbols,
                       bool unchanged, Layout& layout) {
  // The variants of a constructor have one name.
  const auto differs = [&](const planner::Symbol& symbol) {
    return full_name_of(symbol.name) != full_name_of(symbols.front().name);
  };
  if (symbols.size() < 2 || std::ranges::none_of(symbols, differs)) return;
  for (const planner::Symbol& symbol : symbols) {
    const std::string_view name = without_copy_suffixes(symbol.name);
    if (name == text_of(function, DW_AT_linkage_name) || name == name_of(function)) continue;
    const std::optional<Dwarf_Die> other = module.definitions()->function(name);
    // In C, a name with no definition is a mere alias.
    if (!other && !name.starts_with("_Z")) continue;
    const std::optional<Signature> signature =
        other && unchanged ? read_signature(*other, *module.definitions()) : std::nullopt;
    keep_what_is_like(signature.value_or(Signature()), layout);
  }
}

}  // namespace ftrace::values
