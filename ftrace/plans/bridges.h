// Jumps that lead from a piece of code to stubs that lie too far away for it.
#pragma once

#include <cstdint>
#include <span>

#include "ftrace/program/image.h"

namespace ftrace::plans {

class Bridges {
 public:
  // Replaces each of `stubs`, which take no operand, with an address that all of `image` reaches.
  // Returns 0 or the error.
  long make(const Image& image, std::span<uintptr_t> stubs);
  // No thread may be running in that image.
  void free();

 private:
  uintptr_t page_ = 0;
};

}  // namespace ftrace::plans
