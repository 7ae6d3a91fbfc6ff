// An executable or library as it is loaded, with the notes and unwind tables in its memory.
#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "ftrace/base/segments.h"
#include "ftrace/program/elf_file.h"
#include "ftrace/program/unwind_entry.h"

namespace ftrace {

class Image : public Segments {
 public:
  using Segments::Segments;

  std::optional<std::string_view> note(std::string_view owner, uint32_t type) const;
  std::string_view build_id() const;

  // An entry of the dynamic section, or 0.
  uint64_t dynamic_value(int64_t tag) const;
  // From where such an entry points to the end of that segment.
  std::string_view dynamic_table(int64_t tag) const;
  // What it imports and exports. The loader needs these, so they are there when the file is not.
  SymbolTable dynamic_symbols() const;

  // Whether `file` has the same program headers and build id.
  bool was_loaded_from(std::string_view file) const;

  // Whether the unwind tables put `address` within a function, past its start.
  bool is_inside_function(uintptr_t address) const {
    const UnwindEntry entry = unwind_entry(address);
    return entry.function != 0 && entry.function != address;
  }
  // The entry of those tables that covers `address`. It is all zeros if there is none.
  UnwindEntry unwind_entry(uintptr_t address) const;
};

}  // namespace ftrace
