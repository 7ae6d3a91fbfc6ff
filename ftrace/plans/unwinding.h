// Tells unwinders and debuggers of the code that the runtime has mapped. Unwinders ask glibc's
// _dl_find_object(), which is redirected here, and debuggers read GDB's JIT list. Neither takes a
// lock. Only the holder of the Controller may change what they are told.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/plans/plan_file.h"
#include "ftrace/program/image.h"

namespace ftrace::plans {

// Call these before the libc's code has changed. The first is enough for ask_loader_for_image().
void find_loaders_lookup();
void answer_unwinders();

// Each does nothing if that code is described already. The plan must not move.
void describe_plan(const Plan& plan, uintptr_t bias, const void* link_map);
void describe_thunks(uintptr_t start, size_t bytes);
// For a module that the loader does not know of.
void describe_image(const Image& image);
void forget_code(uintptr_t start);

// The module whose code a thread is running at this address, or an empty image. Any thread may ask.
Image ask_loader_for_image(uintptr_t address);

// As in_own_function().
uintptr_t original_address(uintptr_t address);

}  // namespace ftrace::plans
