// Collects the different short names of one piece of code: its aliases, and the names of equal
// functions that a compiler or a linker has folded into it.
#pragma once

#include <span>
#include <string_view>

#include "ftrace/base/text.h"

namespace ftrace {

class NameList {
 public:
  explicit NameList(std::span<char> room) : names_(room) {}

  // The first is the name that the code is known by.
  void add_symbol(std::string_view symbol);
  bool has_several() const { return count_ > 1; }
  // Each is ended by a NUL.
  std::string_view names() const { return names_.view(); }
  // Appends "on_open [or on_close]".
  void describe(Text& out) const;

 private:
  Text names_;
  size_t count_ = 0;
};

}  // namespace ftrace
