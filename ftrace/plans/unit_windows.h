// Reads and writes the windows of one unit of a plan.
#pragma once

#include "ftrace/patch/code_writer.h"
#include "ftrace/plans/few_bytes.h"
#include "ftrace/plans/planned_module.h"

namespace ftrace::plans {

inline char* place_of(const PlannedModule& module, const plan::Window& window) {
  return reinterpret_cast<char*>(module.image.bias() + window.address);
}

// Whether the module has exactly the bytes of a window that is in, or of one that is out.
[[gnu::always_inline]] inline bool looks_like(const PlannedModule& module,
                                              const plan::Window& window, bool is_in) {
  if (!is_in) return holds_bytes(place_of(module, window), module.plan.old_bytes(window));
  char room[UINT8_MAX];
  return holds_bytes(place_of(module, window), module.plan.new_bytes(window, room));
}

// Another tool, or the program itself, may have changed them.
inline bool has_expected_bytes(const PlannedModule& module, const plan::Unit& unit, bool is_in) {
  return std::ranges::all_of(module.plan.windows_of(unit), [&](const plan::Window& window) {
    // The next unit's code is likely to be next, and is in no cache.
    constexpr size_t kAhead = 1024;
    __builtin_prefetch(place_of(module, window) + kAhead);
    return looks_like(module, window, is_in) ||
           (window.role != plan::Window::kOfUnit && looks_like(module, window, !is_in));
  });
}

inline void write_window(CodeWriter& writer, const PlannedModule& module,
                         const plan::Window& window, bool is_in) {
  if (is_in && writer.is_writable())
    return module.plan.put_new_bytes(window, place_of(module, window));
  char room[UINT8_MAX];
  writer.write(address_of(place_of(module, window)),
               is_in ? module.plan.new_bytes(window, room) : module.plan.old_bytes(window));
}

inline bool is_on(const PlannedModule& module, const plan::Sled& sled) {
  return direct_call_target(module.plan.address_at(sled.offset)) != 0;
}

}  // namespace ftrace::plans
