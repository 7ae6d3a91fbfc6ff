// A function that leaves by a tail jump into code with no sleds has no exit of its own. That code
// returns to the function's caller, where the drivers have left a NOP: a return site. It is turned
// on with the sleds, if its callee may leave in that way, and then stands for the exit.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/patch/thunk_block.h"
#include "ftrace/program/module.h"

namespace ftrace {

// Those of every module that has ever had one on. The list only grows.
inline constinit std::atomic<const ReturnSites*> all_return_sites = nullptr;

// The address may be anything, so it is read only if it lies among a module's sites. It takes no
// lock.
inline bool is_return_site_on(uintptr_t address) {
  const ReturnSites* sites = all_return_sites.load(std::memory_order_acquire);
  while (sites != nullptr && !sites->covers(address)) sites = sites->next;
  return sites != nullptr && direct_call_target(address) == sites->stub;
}

// Whether any function that is traced now has a tail jump. If none in the process has, no site is
// needed.
bool traces_a_tail_jump(const Module& module);

// Makes the module's sites suit its sleds as they are now, or with no `stubs` turns them all off.
// Returns 0 or the error. Only one thread at a time may use it.
long set_return_sites(Module& module, const Stubs* stubs);

}  // namespace ftrace
