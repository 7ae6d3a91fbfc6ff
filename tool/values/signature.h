// A function's parameters and result, as its source declares them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tool/values/types.h"

namespace ftrace::values {

struct Parameter {
  std::string name;  // argN, if it has none of its own.
  Type type;
  // The entry that says where it lies in this copy of the function.
  std::optional<Dwarf_Die> die;
  // It is a float in a function with no prototype, so it comes as a double.
  bool is_promoted = false;

  // It stands for an object, passed by its address, that DWARF has left out.
  bool is_omitted = false;
  bool has_doubtful_position = false;  // See omitted.h.

  // What libc's prototypes add. A pointer to char may be only a place to write to, and a pointer
  // may have its length in the parameter with this index.
  bool is_buffer = false;
  std::optional<size_t> length;
};

// What made the code.
struct Compiler {
  enum class Family { kOther, kGcc, kClang };
  Family family = Family::kOther;  // Also for any language but C and C++.
  int version = 0;
  bool is_link_time = false;
  bool is_at_o0 = false;  // Only GCC says so.
};

struct Signature {
  std::vector<Parameter> parameters;
  Type result;
  bool returns_buffer = false;
  bool is_variadic = false;
  Compiler compiler;
};

// Calls a parameter argN if it has no name, or one that would also mean something else.
void name_the_unnamed(std::vector<Parameter>& parameters);

// It is nothing if the entry does not tell, as with -g1 or for assembly.
std::optional<Signature> read_signature(Dwarf_Die function, Definitions& definitions);

}  // namespace ftrace::values
