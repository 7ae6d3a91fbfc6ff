// Prints floating point with integer arithmetic alone, since the runtime uses no other registers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ftrace {

inline constexpr size_t kFloatRoom = 40;

// Writes the fewest digits that read back as the same number, and returns their end. The number is
// a float, a double or a long double, of 4, 8 or 10 `bytes`. Only the last has a `high` word. A
// long double far beyond the range of a double is written exactly, in hex.
char* format_float(char* out, uint64_t low, uint64_t high, size_t bytes);

}  // namespace ftrace
