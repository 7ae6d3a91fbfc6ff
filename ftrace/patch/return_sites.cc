#include "ftrace/patch/return_sites.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "ftrace/base/memory.h"
#include "ftrace/base/sort.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/patcher.h"
#include "ftrace/patch/site_sources.h"

namespace ftrace {
namespace {

bool is_traced(const Module& module, size_t function) {
  return module.hooks[function].thunks != nullptr && module.hooks[function].part == Hook::kAll;
}

// A call through a pointer or the PLT may lead anywhere.
uintptr_t callee_before(const Module& module, uintptr_t site) {
  const uintptr_t call = site - kSledBytes;
  return module.image.code_from(call).empty() ? 0 : direct_call_target(call);
}

// A site that is on keeps its target, which may be that of an earlier trace.
bool is_on(const Module& module, uintptr_t site) {
  const Thunks* thunks = module.thunks;
  while (thunks != nullptr && thunks->return_site != direct_call_target(site))
    thunks = thunks->next;
  return thunks != nullptr;
}

}  // namespace

Leavers::Leavers(const Module& module) : module_(module), leaves_(module.functions.size()) {
  Scratch<Keyed> jumps(module.sleds.size());  // From one function to another, by their indices.
  if (!leaves_ || !jumps) return;
  for (const Sled& sled : module.sleds) {
    if (!sled.is_tail()) continue;
    const TailJump jump =
        decode_tail_jump(module.image, module.sled_image(), sled.address + sled_bytes(sled.shape));
    const size_t target = jump.kind == TailJump::kDirect ? index_at(jump.address) : kNone;
    if (target != kNone && is_traced(module, target)) {
      jumps.push({sled.owner, target});
    } else {
      leaves_.begin()[sled.owner] = true;
    }
  }
  // Past this many rounds, every jump is taken to leave.
  constexpr int kMostRounds = 16;
  bool has_changed = true;
  for (int round = 0; std::exchange(has_changed, false); round++) {
    for (const Keyed& jump : jumps) {
      if (round == kMostRounds || leaves_.begin()[jump.value])
        has_changed |= !std::exchange(leaves_.begin()[jump.key], true);
    }
  }
  is_known_ = true;
}

bool Leavers::may_leave(uintptr_t callee) const { return may_leave_at(index_at(callee)); }

size_t Leavers::index_at(uintptr_t address) const {
  const Function* function = module_.function_at(address);
  return function != nullptr ? module_.index_of(*function) : kNone;
}

bool never_jumps_away(const Module& module, uintptr_t address) {
  const Function* function = module.function_at(address);
  if (function == nullptr || module.sleds.empty()) return false;
  const Hook& hook = module.hook_of(*function);
  return hook.has_return && !hook.has_tail_jump;
}

bool traces_a_tail_jump(const Module& module) {
  return std::ranges::any_of(module.sleds, [&](const Sled& sled) {
    return sled.is_tail() && is_traced(module, sled.owner);
  });
}

long set_return_site(const Module& module, uintptr_t address, bool is_wanted) {
  const bool changes =
      module.return_sites.covers(address) &&
      (is_wanted ? has_shape(module.image.code_from(address), SledShape::kReturnSite)
                 : is_on(module, address)) &&
      !may_be_writable(module.image, {address, address + kSledBytes});
  return changes ? change_sled(module.image, SledShape::kReturnSite, address,
                               is_wanted ? module.return_sites.stub : 0)
                 : 0;
}

long set_return_sites(Module& module, const Stubs* stubs) {
  ReturnSites& sites = module.return_sites;
  if (module.sleds.empty() || module.link->sleds.size() == 0) return 0;
  if (stubs == nullptr && sites.code_bytes == 0) return 0;
  long error = 0;
  const Thunks* thunks = stubs != nullptr ? thunks_for(module, *stubs, error) : nullptr;
  Scratch<Keyed> changes(module.link->sleds.size());
  if (!changes) return -ENOMEM;

  const Leavers leavers(module);
  uintptr_t first = UINTPTR_MAX;
  uintptr_t last = 0;
  for (const SledRecord& record : module.link->sleds) {
    if (record.kind != SledKind::kReturnSite) continue;
    const uintptr_t site = target_of(record.offset);
    const std::string_view code = module.image.code_from(site);
    if (code.size() < kSledBytes) continue;
    first = std::min(first, site);
    last = std::max(last, site);
    const bool is_wanted = thunks != nullptr && leavers.may_leave(callee_before(module, site));
    if (is_wanted ? has_shape(code, SledShape::kReturnSite) : is_on(module, site))
      changes.push({site, is_wanted ? thunks->return_site : 0});
  }
  if (thunks != nullptr && last != 0) {
    sites.stub = thunks->return_site;
    sites.code_start = std::min(first, module.functions.front()->address);
    sites.code_bytes = std::max(last, module.functions.back()->address) + 1 - sites.code_start;
    if (!std::exchange(sites.is_listed, true)) {
      sites.next = all_return_sites;
      all_return_sites = &sites;
    }
  }
  error = std::min(error, change_sleds(module.image, SledShape::kReturnSite, changes));
  if (stubs == nullptr && error == 0) sites.code_bytes = 0;
  return error;
}

}  // namespace ftrace
