// What the compiler links with: which linker, and which libc.
#pragma once

#include <string>

#include "tool/driver/job.h"

namespace ftrace::driver {

enum class Linker { kBfd, kGold, kMold, kOther };

struct FoundLinker {
  Linker kind;
  std::string path;  // Empty if it has not been found.
};

FoundLinker find_linker(const Job& job);

// What follows "dynamic" or "static" in the name of the runtime for that libc: "", "-old-glibc" or
// "-musl".
std::string runtime_variant(const Job& job);

}  // namespace ftrace::driver
