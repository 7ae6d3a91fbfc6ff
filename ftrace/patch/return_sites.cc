#include "ftrace/patch/return_sites.h"

#include <utility>

#include "ftrace/base/system.h"
#include "ftrace/patch/code_writer.h"

namespace ftrace {
namespace {

constexpr size_t kMostSites = 1 << 16;

// Makes the sites lead to `stub`, or turns them off if that is 0.
long change_sites(const Module& module, std::span<const uintptr_t> sites, uintptr_t stub) {
  CodeWriter writer(module.image);
  for (const PatchStep step : {PatchStep::kNeutralise, PatchStep::kBody, PatchStep::kHead}) {
    for (const uintptr_t site : sites) {
      const CodeChange change =
          plan_change(reinterpret_cast<const char*>(site), SledShape::kReturnSite,
                      stub != 0 ? static_cast<int32_t>(stub - site) : 0, step);
      if (change.size != 0) writer.write(site + change.offset, {change.bytes, change.size});
    }
    serialise_all_cores();
  }
  return writer.error();
}

}  // namespace

void allow_return_sites(Module& module, const Stubs& stubs) {
  long error = 0;
  const Thunks* thunks =
      module.sleds.empty() || module.functions.empty() ? nullptr : thunks_for(module, stubs, error);
  if (thunks == nullptr) return;
  ReturnSites& sites = module.return_sites;
  sites.stub = thunks->return_site;
  sites.code_start = module.functions.front()->address;
  sites.code_bytes = tail(module.image.code_from(sites.code_start), kSledBytes).size();
  if (std::exchange(sites.is_listed, true)) return;
  sites.next = all_return_sites;
  all_return_sites = &sites;
}

void turn_on_return_site(Module& module, uintptr_t address) {
  ReturnSites& sites = module.return_sites;
  if (!sites.covers(address) || !is_idle_return_site(address)) return;
  if (sites.on == nullptr)
    sites.on = reinterpret_cast<uintptr_t*>(sys::map(kMostSites * sizeof address));
  const bool has_room = sites.on != nullptr && sites.on_count < kMostSites;
  if (has_room) sites.on[sites.on_count++] = address;
  if (!has_room || change_sites(module, {&address, 1}, sites.stub) != 0) sites.code_bytes = 0;
}

long forbid_return_sites(Module& module) {
  ReturnSites& sites = module.return_sites;
  sites.code_bytes = 0;
  const long error = sites.on_count != 0 ? change_sites(module, {sites.on, sites.on_count}, 0) : 0;
  if (error == 0) sites.on_count = 0;
  return error;
}

}  // namespace ftrace
