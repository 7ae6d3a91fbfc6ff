// Leads a loaded module's calls to our interposers, where the loader has not, by writing its GOT.
#pragma once

#include <elf.h>

#include "ftrace/program/image.h"

namespace ftrace::glibc {

// For any module in a host that we did not build.
void rebind_all(const Image& image);

// For a library that has looked past the executable, by RTLD_DEEPBIND or dlmopen. It changes
// nothing for any other. One thread at a time may call it.
void rebind_library(const Elf64_Ehdr* header, bool has_own_libc);

// For one function that has no interposer. A slot that leads to any but `real` stays as it is.
void rebind_function(const Image& image, std::string_view name, uintptr_t real, uintptr_t ours);

// Rebinds the names that the runtime does not define, in every loaded module. It takes the loader's
// lock.
void rebind_undefined_names();

}  // namespace ftrace::glibc
