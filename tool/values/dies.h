// Short ways to read DWARF's debugging entries, which may be damaged.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace ftrace::values {

inline int tag_of(Dwarf_Die die) { return dwarf_tag(&die); }

// These four also look in the entries that this one completes or is an instance of.

inline bool has(Dwarf_Die die, unsigned name) { return dwarf_hasattr_integrate(&die, name) != 0; }

inline std::string_view text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

inline std::optional<uint64_t> number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number) != 0) return {};
  return number;
}

inline std::optional<Dwarf_Die> entry_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, name, &attribute), &die) == nullptr) return {};
  return die;
}

inline std::string_view name_of(Dwarf_Die die) { return text_of(die, DW_AT_name); }
inline bool is_declaration(Dwarf_Die die) { return dwarf_hasattr(&die, DW_AT_declaration) != 0; }

inline std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die die;
  for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die))
    children.push_back(die);
  return children;
}

inline Dwarf_Die unit_of(Dwarf_Die die) {
  dwarf_diecu(&die, &die, nullptr, nullptr);
  return die;
}

// The end of the chain of DW_AT_abstract_origin. It is nothing if a link is broken, as it is when a
// supplementary file is missing.
inline std::optional<Dwarf_Die> origin_of(Dwarf_Die die) {
  constexpr int kMaxLinks = 8;
  for (int i = 0; i < kMaxLinks; i++) {
    Dwarf_Attribute attribute;
    if (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) == nullptr) return die;
    if (dwarf_formref_die(&attribute, &die) == nullptr) break;
  }
  return {};
}

}  // namespace ftrace::values
