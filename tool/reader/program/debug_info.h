// Finds where functions are defined, in one module's DWARF. It reads a unit only when asked about
// an address in it.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "tool/reader/program/source_place.h"

namespace ftrace::reader {

class DebugInfo {
 public:
  explicit DebugInfo(Dwarf* dwarf);

  std::optional<SourcePlace> function_at(uint64_t address);
  // The lambda that was inlined into the function at this address.
  std::optional<SourcePlace> lambda_at(uint64_t address);
  // The debugging entry of the function that holds this address, or null.
  Dwarf_Die* entry_at(uint64_t address);

  // The first thing that could not be read so far; empty if there was none.
  const std::string& problem() const { return problem_; }

 private:
  // Debugging entries, by the addresses of their code.
  class AddressMap {
   public:
    void add(Dwarf_Die& die);
    Dwarf_Die* find(uint64_t address);

   private:
    struct Range {
      uint64_t end;
      Dwarf_Die die;
    };
    std::map<uint64_t, Range> ranges_;
  };

  Dwarf_Die* find_function(Dwarf_Die& unit, uint64_t address);
  void index_unit(Dwarf_Die unit);
  void index_children(Dwarf_Die& parent, int depth);
  std::optional<SourcePlace> declared_place(Dwarf_Die function, Dwarf_Die& unit);
  std::optional<SourcePlace> inlined_lambda(Dwarf_Die& parent, Dwarf_Die& unit, int depth);

  AddressMap units_;
  AddressMap functions_;  // of the indexed units
  // These two know an entry by its place in memory, since split units reuse each other's offsets.
  std::set<const void*> indexed_units_;
  std::map<const void*, Dwarf_Die> closures_;  // the class of each lambda's operator()
  std::string problem_;
};

}  // namespace ftrace::reader
