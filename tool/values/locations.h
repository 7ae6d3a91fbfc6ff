// Reads where DWARF says that a parameter is, at its function's first instruction.
#pragma once

#include "tool/values/place.h"
#include "tool/values/register_use.h"
#include "tool/values/signature.h"

namespace ftrace::values {

struct Location {
  Place place;
  Registers mentioned =
      0;                // Those that it names there, even in an expression that is not followed.
  bool exists = false;  // It has a location somewhere in the function.
  // It has one place in the frame for the whole function, which the prologue has yet to fill.
  bool is_in_frame = false;
  bool depends_on_call = false;  // With a CallSite, more may be known.
  bool is_in_register = false;   // At least a part of it.
};

// One call of a function.
struct CallSite {
  uint64_t return_address;
  std::optional<Dwarf_Die> die;
};

// What the locations of one function's parameters are read against.
struct Entry {
  Dwarf_Die function;
  uint64_t address;
  Compiler compiler;
  const RegisterUse& use;
  const CallSite* call = nullptr;
  uint64_t after_sled = 0;  // Where the ranges of a rebuilt function of clang's may begin.
};

Location location_of(const Parameter& parameter, const Entry& entry);

// The first operation of the function's frame base, or 0.
uint8_t frame_base_of(Dwarf_Die function);
// Whether the function's DWARF lists all its call sites, which clang's does only in optimised code.
bool lists_its_calls(Dwarf_Die function);

}  // namespace ftrace::values
