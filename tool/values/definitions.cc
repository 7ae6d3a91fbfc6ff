#include "tool/values/definitions.h"

#include <algorithm>
#include <utility>

#include "tool/values/dies.h"

namespace ftrace::values {
namespace {

constexpr int kMaxNesting = 32;

bool is_named_type(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
         tag == DW_TAG_enumeration_type;
}

// What tells two types of one name apart. C allows such types in different files.
std::string outline_of(Dwarf_Die type) {
  std::string outline = std::to_string(number_of(type, DW_AT_byte_size).value_or(0));
  for (const Dwarf_Die& member : children_of(type)) {
    if (tag_of(member) != DW_TAG_member || is_declaration(member)) continue;
    outline.append(" ").append(name_of(member)).append(" ");
    outline += std::to_string(number_of(member, DW_AT_data_member_location).value_or(0));
  }
  return outline;
}

}  // namespace

void Definitions::read_all() {
  if (std::exchange(has_read_, true)) return;
  Dwarf_CU* unit = nullptr;
  uint8_t type = 0;
  Dwarf_Die die;
  Dwarf_Die split;
  while (dwarf_get_units(dwarf_, unit, &unit, nullptr, &type, &die, &split) == 0) {
    const Dwarf_Die& top = type == DW_UT_skeleton ? split : die;
    if (top.addr != nullptr && read_units_.insert(top.addr).second) read(top, "", 0);
  }
}

void Definitions::read(Dwarf_Die parent, const std::string& scope, int depth) {
  if (depth > kMaxNesting) return;
  for (Dwarf_Die die : children_of(parent)) {
    const int tag = tag_of(die);
    if (tag == DW_TAG_imported_unit) {
      const std::optional<Dwarf_Die> unit = entry_of(die, DW_AT_import);
      if (unit && read_units_.insert(unit->addr).second) read(*unit, "", depth + 1);
    } else if (tag == DW_TAG_subprogram) {
      if (is_declaration(die)) continue;
      const std::string_view symbol = text_of(die, DW_AT_linkage_name);
      functions_.emplace(symbol.empty() ? name_of(die) : symbol, die);
    } else if ((tag == DW_TAG_namespace || is_named_type(tag)) && !name_of(die).empty()) {
      // A type unit has its type at the top, and the declaration of it in the right scope.
      const bool is_elsewhere = dwarf_hasattr(&die, DW_AT_specification) != 0;
      const std::string name = (is_elsewhere ? scope_of(die) : scope) + std::string(name_of(die));
      if (tag != DW_TAG_namespace && !is_declaration(die)) types_[name].push_back(die);
      read(die, name + "::", depth + 1);
    }
  }
}

const std::string& Definitions::scope_of(Dwarf_Die die) {
  const auto [known, is_new] = scopes_.try_emplace(die.addr);
  std::string& scope = known->second;
  if (!is_new) return scope;
  die = entry_of(die, DW_AT_specification).value_or(die);
  Dwarf_Die parent = unit_of(die);
  for (int depth = 0; depth < kMaxNesting; depth++) {
    const auto [children, is_unread] = children_.try_emplace(parent.addr);
    if (is_unread) children->second = children_of(parent);
    const auto after = std::ranges::upper_bound(children->second, die.addr, {}, &Dwarf_Die::addr);
    if (after == children->second.begin() || after[-1].addr == die.addr) break;
    parent = after[-1];
    scope.append(name_of(parent)).append("::");
  }
  return scope;
}

std::optional<Dwarf_Die> Definitions::complete(Dwarf_Die declaration) {
  const auto [known, is_new] = completed_.try_emplace(declaration.addr);
  if (!is_new) return known->second;
  read_all();
  const std::vector<Dwarf_Die>& found =
      types_[scope_of(declaration) + std::string(name_of(declaration))];
  if (found.empty()) return {};
  const std::string outline = outline_of(found.front());
  if (std::ranges::all_of(found, [&](Dwarf_Die each) { return outline_of(each) == outline; }))
    known->second = found.front();
  return known->second;
}

std::optional<Dwarf_Die> Definitions::function(std::string_view symbol) {
  read_all();
  const auto found = functions_.find(symbol);
  return found != functions_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace ftrace::values
