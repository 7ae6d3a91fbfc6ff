// The prototypes of libc's functions, for a libc with no debug information. The build turns the
// declarations in libc's headers into empty functions (libc/define_prototypes.cc), and the tool
// carries their DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tool/planner/elf_module.h"
#include "tool/values/layout.h"

namespace ftrace::values {

class Prototypes {
 public:
  // Unless the module is a part of glibc, it has none.
  explicit Prototypes(const planner::ElfModule& module);

  // Of the function at this address, which the trace calls `name`.
  std::optional<Layout> layout_of(uint64_t address, std::string_view name);

 private:
  std::vector<planner::Symbol> exports_;
  std::string file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_ = {nullptr, elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_ = {nullptr, dwarf_end};
  std::optional<Definitions> definitions_;
  std::map<std::string_view, Dwarf_Die> functions_;
};

}  // namespace ftrace::values
