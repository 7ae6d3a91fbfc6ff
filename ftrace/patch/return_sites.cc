#include "ftrace/patch/return_sites.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "ftrace/base/memory.h"
#include "ftrace/base/sort.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/site_sources.h"

namespace ftrace {
namespace {

bool is_traced(const Module& module, size_t function) {
  return module.hooks[function].thunks != nullptr && !module.hooks[function].only_landings;
}

// Which of a module's functions may end with no exit sled, after one tail jump or several.
class Leavers {
 public:
  explicit Leavers(const Module& module) : module_(module), leaves_(module.functions.size()) {
    Scratch<Keyed> jumps(module.sleds.size());  // From one function to another, by their indices.
    if (!leaves_ || !jumps) return;
    for (const Sled& sled : module.sleds) {
      if (!sled.is_tail()) continue;
      const TailJump jump = decode_tail_jump(module.image, sled.address + sled_bytes(sled.shape));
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

  // A call through a pointer or the PLT may lead anywhere.
  bool may_return_to(uintptr_t site) const {
    const uintptr_t call = site - kSledBytes;
    const bool is_readable = is_known_ && !module_.image.code_from(call).empty();
    const size_t callee = is_readable ? index_at(direct_call_target(call)) : kNone;
    return callee == kNone || leaves_.begin()[callee];
  }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  size_t index_at(uintptr_t address) const {
    const Function* function = module_.function_at(address);
    return function != nullptr ? function->id - module_.functions.front()->id : kNone;
  }

  const Module& module_;
  Scratch<bool> leaves_;
  bool is_known_ = false;
};

// A site that is on keeps its target, which may be that of an earlier trace.
bool is_on(const Module& module, uintptr_t site) {
  const Thunks* thunks = module.thunks;
  while (thunks != nullptr && thunks->return_site != direct_call_target(site))
    thunks = thunks->next;
  return thunks != nullptr;
}

// Each change is a site and the stub that it is to call, or 0.
long change_sites(const Module& module, const Scratch<Keyed>& changes) {
  if (changes.size() == 0) return 0;
  CodeWriter writer(module.image);
  for (const PatchStep step : {PatchStep::kNeutralise, PatchStep::kBody, PatchStep::kHead}) {
    for (const auto& [site, stub] : changes) {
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

bool traces_a_tail_jump(const Module& module) {
  return std::ranges::any_of(module.sleds, [&](const Sled& sled) {
    return sled.is_tail() && is_traced(module, sled.owner);
  });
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
    const bool is_wanted = thunks != nullptr && leavers.may_return_to(site);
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
  error = std::min(error, change_sites(module, changes));
  if (stubs == nullptr && error == 0) sites.code_bytes = 0;
  return error;
}

}  // namespace ftrace
