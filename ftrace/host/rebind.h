// Redirects a loaded module's calls to our interposers, where the loader has not, by writing its
// GOT.
#pragma once

#include <elf.h>

#include <span>
#include <string_view>

#include "ftrace/program/image.h"

namespace ftrace::glibc {

// Whether an import with no version is surely not the libc's. On musl none has one.
inline constinit bool libc_has_versions = true;

// For any module in a host that we did not build.
void rebind_all(const Image& image);

// For a library that has looked past the executable, by RTLD_DEEPBIND or dlmopen. It changes
// nothing for any other. One thread at a time may call it.
void rebind_library(const Elf64_Ehdr* header, bool has_own_libc);

// A function that goes to `ours`, and not to any interposer.
struct StandIn {
  std::string_view name;
  uintptr_t real;
  uintptr_t ours;
};

// For a module of a program that has been running. The program may have kept a function's address
// to compare it later, so a slot that its code reads as data is left alone.
void rebind_calls(const Image& image, std::span<const StandIn> stand_ins);

// Rebinds the names that the runtime does not define, in every loaded module. It takes the loader's
// lock.
void rebind_undefined_names();

}  // namespace ftrace::glibc
