// Finds types and functions by name, in all of a module's DWARF. That means reading every unit, so
// it is done only at the first question, and most plans ask none.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ftrace::values {

class Definitions {
 public:
  explicit Definitions(Dwarf* dwarf) : dwarf_(dwarf) {}

  // The definition of a type that its own unit only declares. It is nothing if there is none, or
  // if several types of that name differ.
  std::optional<Dwarf_Die> complete(Dwarf_Die declaration);
  std::optional<Dwarf_Die> function(std::string_view symbol);

  // "std::__cxx11::", for an entry in that namespace. This reads only the entry's own unit.
  const std::string& scope_of(Dwarf_Die die);

 private:
  void read_all();
  void read(Dwarf_Die parent, const std::string& scope, int depth);

  Dwarf* dwarf_;
  bool has_read_ = false;
  std::set<const void*> read_units_;
  std::unordered_map<std::string, std::vector<Dwarf_Die>> types_;
  std::unordered_map<std::string_view, Dwarf_Die> functions_;
  std::map<const void*, std::string> scopes_;
  std::map<const void*, std::vector<Dwarf_Die>> children_;
  std::map<const void*, std::optional<Dwarf_Die>> completed_;
};

}  // namespace ftrace::values
