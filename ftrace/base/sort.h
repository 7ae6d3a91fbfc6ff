// The runtime's one sort: stable, in linear time, and far less code than a std::sort for each type.
#pragma once

#include <cstdint>

#include "ftrace/base/memory.h"

namespace ftrace {

struct Keyed {
  uint64_t key;
  uint64_t value;
};

// False if there was no memory for it.
bool sort_by_key(const Scratch<Keyed>& items);

bool has_key(const Scratch<Keyed>& sorted, uint64_t key);

}  // namespace ftrace
