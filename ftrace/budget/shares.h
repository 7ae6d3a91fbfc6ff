// The budget's arithmetic. A share is a fraction with recording::kTickScaleBits.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ftrace/calls/clock.h"

namespace ftrace {

inline uint64_t less(uint64_t value, uint64_t part) { return value - std::min(value, part); }
inline uint64_t at_least_0(int64_t value) { return std::max<int64_t>(value, 0); }
inline uint64_t ratio(uint64_t part, uint64_t whole) { return ns_to_ticks(part, whole); }
inline uint64_t part_of(uint64_t value, uint64_t share) { return ticks_to_ns(value, share); }

}  // namespace ftrace
