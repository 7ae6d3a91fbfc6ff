// Where a value lies when its function is entered, or when it returns.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <vector>

#include "ftrace/abi/value_plan.h"

namespace ftrace::values {

// A bit for each value_plan::Register.
using Registers = uint64_t;

inline constexpr uint8_t kIntegerRegisters[] = {value_plan::kRdi, value_plan::kRsi,
                                                value_plan::kRdx, value_plan::kRcx,
                                                value_plan::kR8,  value_plan::kR9};
inline constexpr size_t kVectorRegisters = 8;

constexpr uint8_t xmm(size_t number) { return value_plan::kXmm0 + 2 * number; }
constexpr bool is_xmm(uint64_t name) {
  return name >= value_plan::kXmm0 && name < value_plan::kSt0;
}
// Both halves of a vector register have the bit of the lower.
constexpr Registers bit_of(uint64_t name) {
  return Registers{1} << (is_xmm(name) ? name & ~uint64_t{1} : name);
}

// Some consecutive bytes of a value. Only on the stack are they more than 8.
struct Piece {
  enum class Source { kRegister, kStack, kConstant, kCodeAddress };

  uint64_t offset;
  uint64_t size;
  Source source;
  // The value_plan::Register, the distance from where the return address lies, the bytes
  // themselves, or what to add to the return address.
  uint64_t where;

  bool is_fixed() const { return source >= Source::kConstant; }
  bool holds(uint64_t first, uint64_t bytes) const {
    return first >= offset && first - offset + bytes <= size;
  }
};

// A bit for each of the first bytes of an object.
using Bytes = std::bitset<1024>;

// Bytes that are in no piece are unknown.
struct Place {
  std::vector<Piece> pieces;
  bool is_indirect = false;  // The pieces hold the value's address.
  // If the pieces hold an address: the bytes there that the caller may not have stored.
  std::optional<Bytes> unfilled = {};
};

}  // namespace ftrace::values
