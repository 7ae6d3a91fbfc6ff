// What the commands that print rows have in common: the formats, and a limit on the rows.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ftrace::reader {

enum class RowFormat { kTable, kCsv, kJson };

inline constexpr size_t kAllLines = SIZE_MAX;

}  // namespace ftrace::reader
