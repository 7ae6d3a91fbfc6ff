// Where the System V ABI for x86-64, with the Itanium ABI for C++, puts arguments and results.
#pragma once

#include <optional>
#include <vector>

#include "tool/values/place.h"
#include "tool/values/signature.h"

namespace ftrace::values {

// The registers and the stack that the arguments so far have left.
struct Spare {
  size_t integer = 0;
  size_t vector = 0;
  uint64_t stack = 8;

  // Where a further integer or double lies, if `skipped` more of its own kind come before it.
  Piece next(bool is_float, size_t skipped) const;
};

struct Convention {
  // The list ends before the first parameter whose place cannot be told from its type.
  std::vector<Place> parameters;
  std::optional<Place> result;
  Spare spare;
};

// It is false for a class that is passed by its address, and where that is not known.
bool is_passed_by_value(const Type& type);

Convention convention_of(const Signature& signature);

}  // namespace ftrace::values
