#include "ftrace/plans/loose_sleds.h"

#include <algorithm>

#include "ftrace/base/host.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/patcher.h"
#include "ftrace/patch/return_sites.h"

namespace ftrace::plans {
namespace {

// `stub_for` gives what a sled of the right kinds is to call, or 0. One that is on keeps its
// target.
template <typename Choose>
long set_sleds(const PlannedModule& module, SledKind first, SledKind last, Choose stub_for) {
  Scratch<Keyed> changes(module.plan.header().sleds.count);
  if (!changes) return -ENOMEM;
  for (const plan::Unit& unit : module.plan.units()) {
    for (const plan::Sled& sled : module.plan.sleds_of(unit)) {
      if (sled.kind < first || sled.kind > last) continue;
      const uintptr_t address = module.plan.address_at(sled.offset);
      const uintptr_t stub = stub_for(sled);
      if ((stub != 0) != (direct_call_target(address) != 0)) changes.push({address, stub});
    }
  }
  if (module.has_been_reached || changes.size() == 0)
    return change_sleds(module.trampolines, SledShape::kNop, changes);
  CodeWriter writer(module.trampolines);
  for (const auto& [sled, stub] : changes) {
    writer.write(sled, bytes_of(whole_sled(stub != 0 ? static_cast<int32_t>(stub - sled) : 0)));
  }
  return writer.error();
}

bool may_share_memory(const plan::Sled& sled) {
  return sled.system_call == __NR_vfork || sled.system_call == SYS_clone ||
         sled.system_call == __NR_clone3;
}

}  // namespace

long set_planned_return_sites(PlannedModule& module, const Stubs* stubs) {
  constexpr SledKind kSite = SledKind::kReturnSite;
  if (module.link.module == nullptr || module.module->sleds.empty()) return 0;
  if (stubs == nullptr) {
    const bool has_any = std::exchange(module.has_return_sites, false);
    return has_any ? set_sleds(module, kSite, kSite, [](const plan::Sled&) { return 0; }) : 0;
  }
  long error = 0;
  const Thunks* thunks = thunks_for(*module.module, *stubs, error);
  if (thunks == nullptr) return error;
  module.has_return_sites = true;
  const Leavers leavers(*module.module);
  return set_sleds(module, kSite, kSite, [&](const plan::Sled& sled) {
    return leavers.may_leave(module.image.bias() + sled.callee) ? thunks->return_site : 0;
  });
}

long set_system_call_sleds(PlannedModule& module, SystemCalls wanted) {
  uintptr_t(&stubs)[2] = module.system_call_stubs;
  if (module.plan.header().system_calls == 0 || host.before_system_call == 0) return 0;
  if (stubs[0] == 0) {
    if (wanted == SystemCalls::kNone) return 0;
    uintptr_t fresh[] = {host.before_system_call, host.after_system_call};
    if (const long error = module.bridges.make(module.trampolines, fresh)) return error;
    std::ranges::copy(fresh, stubs);
  }
  return set_sleds(
      module, SledKind::kBeforeSystemCall, SledKind::kAfterSystemCall, [&](const plan::Sled& sled) {
        const bool is_on =
            wanted == SystemCalls::kAll || (wanted != SystemCalls::kNone && may_share_memory(sled));
        return is_on ? stubs[sled.kind == SledKind::kAfterSystemCall ? 1 : 0] : 0;
      });
}

}  // namespace ftrace::plans
