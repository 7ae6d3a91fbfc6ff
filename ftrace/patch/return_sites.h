// A function that leaves by a tail jump into code with no sleds has no exit of its own. That code
// returns to the function's caller, where the drivers have left a NOP: a return site. It is turned
// on with the sleds, if its callee may leave in that way, and then stands for the exit.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/base/memory.h"
#include "ftrace/patch/thunk_block.h"
#include "ftrace/program/module.h"

namespace ftrace {

// The return sites of every module that has ever had one on. The list only grows.
inline constinit std::atomic<const ReturnSites*> all_return_sites = nullptr;

// The sites of the module whose code holds this address, or null. An address may be invalid, so
// read it only if this finds it. It takes no lock.
inline const ReturnSites* sites_around(uintptr_t address) {
  const ReturnSites* sites = all_return_sites.load(std::memory_order_acquire);
  while (sites != nullptr && !sites->covers(address)) sites = sites->next;
  return sites;
}

inline bool is_return_site_on(uintptr_t address) {
  const ReturnSites* sites = sites_around(address);
  return sites != nullptr && direct_call_target(address) == sites->stub;
}

// The same for code that is traced through a plan. A site there needs no AwaitedSites.
enum class PlannedPlace : uint8_t { kNone, kCode, kReturnSiteOn };
using PlaceFinder = PlannedPlace(uintptr_t address);
inline constinit PlaceFinder* planned_place = nullptr;

// The return addresses of the calls that have jumped to code that is not traced, as a bit for each
// hash. Any other site has no call to end, and skips the generic path.
class AwaitedSites {
 public:
  static bool may_have(uintptr_t site) {
    return (word_of(site).load(std::memory_order_relaxed) >> site % 64 & 1) != 0;
  }
  static void add(uintptr_t site, uintptr_t target) {
    if (may_have(site) || (sites_around(target) != nullptr && is_entry_sled_on(target))) return;
    word_of(site).fetch_or(uint64_t{1} << site % 64);
  }

  // The generic path has seen a jump by a call that has no site. Any site further up may end that.
  static inline constinit std::atomic<bool> may_be_any = false;

 private:
  static std::atomic<uint64_t>& word_of(uintptr_t site) { return words_[site / 64 % kWords]; }

  static constexpr size_t kWords = 128;
  static inline constinit std::atomic<uint64_t> words_[kWords] = {};
};

// Which of a module's functions may end with no exit sled, after one tail jump or several.
class Leavers {
 public:
  explicit Leavers(const Module& module);

  // This is also true for an address at which none of the module's functions starts.
  bool may_leave(uintptr_t callee) const;
  // The same by a function's index.
  bool may_leave_at(size_t index) const {
    return !is_known_ || index >= module_.functions.size() || leaves_.begin()[index];
  }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  size_t index_at(uintptr_t address) const;

  const Module& module_;
  Scratch<bool> leaves_;
  bool is_known_ = false;
};

// Whether a function of the module starts at this address, and is known to end only by returning.
// It takes no lock.
bool never_jumps_away(const Module& module, uintptr_t address);

// Whether any function that is traced now has a tail jump. If none in the process has, no site is
// needed.
bool traces_a_tail_jump(const Module& module);

// Makes the module's sites match its sleds as they are now, or with no `stubs` turns them all off.
// Returns 0 or the error. Only one thread at a time may use it.
long set_return_sites(Module& module, const Stubs* stubs);
// The same for the one site at this address, if the module has one there and has any on.
long set_return_site(const Module& module, uintptr_t address, bool is_wanted);

}  // namespace ftrace
