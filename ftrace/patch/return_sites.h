// A function that leaves by a tail jump into code with no sleds has no exit of its own. That code
// returns to the function's caller, where the drivers have left a NOP: a return site. It is turned
// on the first time that such a jump is about to need it, and then stands for the exit.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/patch/thunk_block.h"
#include "ftrace/program/module.h"

namespace ftrace {

// Those of every module that has ever allowed sites. The list only grows.
inline constinit std::atomic<const ReturnSites*> all_return_sites = nullptr;

// Whether a jump to `target` needs the site at `return_address` turned on. Either address may be
// anything, so they are read only if they lie in a module's code. It takes no lock.
inline bool needs_return_site(uintptr_t return_address, uintptr_t target) {
  const auto is_code = [](uintptr_t address) {
    const ReturnSites* sites = all_return_sites.load(std::memory_order_acquire);
    while (sites != nullptr && !sites->covers(address)) sites = sites->next;
    return sites != nullptr;
  };
  return is_code(return_address) && is_idle_return_site(return_address) &&
         !(is_code(target) && is_entry_sled_on(target));
}

// Only one thread at a time may use the rest.

void allow_return_sites(Module& module, const Stubs& stubs);
// If that fails, the module allows no more of them.
void turn_on_return_site(Module& module, uintptr_t address);
// Turns them all off. Returns 0 or the error.
long forbid_return_sites(Module& module);

}  // namespace ftrace
