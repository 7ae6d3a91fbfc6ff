// Collects the different short names of one piece of code: its aliases, and the names of equal
// functions that a compiler or a linker has folded into it.
#pragma once

#include <span>
#include <string_view>

#include "ftrace/base/text.h"
#include "ftrace/format/log_line.h"
#include "ftrace/program/elf_file.h"

namespace ftrace {

class NameList {
 public:
  explicit NameList(std::span<char> room) : names_(room) {}

  // The first is the name that the code is known by.
  void add_symbol(const ElfSymbol& symbol);
  // A compiler folds a function away only if it is static.
  bool has_static() const { return has_static_; }
  // Each is ended by a NUL.
  std::string_view names() const { return names_.view(); }
  // These give what Function::all_names() is to hold.
  size_t stored_bytes() const { return store(nullptr); }
  size_t store(char* to) const;
  // Writes "on_open [or on_close]", and returns its length, or 0 if there is only one name.
  size_t noted_name(std::span<char, kMaxNameBytes> out) const;

 private:
  void describe(Text& out) const;

  Text names_;
  size_t count_ = 0;
  bool has_static_ = false;
};

}  // namespace ftrace
