// An executable or library as it is loaded, with the notes and unwind tables in its memory.
#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "ftrace/base/segments.h"

namespace ftrace {

class Image : public Segments {
 public:
  using Segments::Segments;

  std::optional<std::string_view> note(std::string_view owner, uint32_t type) const;
  std::string_view build_id() const;

  // Whether `file` has the same program headers and build id.
  bool was_loaded_from(std::string_view file) const;

  // Whether the unwind tables put `address` within a function, past its start.
  bool is_inside_function(uintptr_t address) const;
};

}  // namespace ftrace
