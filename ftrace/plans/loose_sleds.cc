#include "ftrace/plans/loose_sleds.h"

#include <algorithm>
#include <optional>

#include "ftrace/base/host.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/patcher.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/plans/unit_windows.h"

namespace ftrace::plans {
namespace {

// `stub_for` gives what a sled of the right kinds is to call, or 0. One that is on keeps its
// target.
template <typename Choose, typename Visit>
void for_each_change(const PlannedModule& module, SledKind first, SledKind last, Choose stub_for,
                     Visit visit) {
  for (const plan::Sled& sled : module.plan.sleds()) {
    if (sled.kind < first || sled.kind > last) continue;
    const uintptr_t address = module.plan.address_at(sled.offset);
    const uintptr_t stub = stub_for(sled);
    if ((stub != 0) != (direct_call_target(address) != 0)) visit(address, stub);
  }
}

template <typename Choose>
long set_sleds(const PlannedModule& module, SledKind first, SledKind last, Choose stub_for) {
  if (module.has_been_reached) {
    Scratch<Keyed> changes(module.plan.sleds().size());
    if (!changes) return -ENOMEM;
    for_each_change(module, first, last, stub_for, [&](uintptr_t sled, uintptr_t stub) {
      changes.push({sled, stub});
    });
    return change_sleds(module.trampolines, SledShape::kNop, changes);
  }
  std::optional<CodeWriter> writer;
  for_each_change(module, first, last, stub_for, [&](uintptr_t sled, uintptr_t stub) {
    if (!writer) writer.emplace(module.trampolines);
    const auto code = whole_sled(stub != 0 ? static_cast<int32_t>(stub - sled) : 0);
    writer->is_writable() ? put_bytes(reinterpret_cast<char*>(sled), bytes_of(code))
                          : writer->write(sled, bytes_of(code));
  });
  return writer ? writer->error() : 0;
}

// The list only grows.
std::atomic<const PlannedModule*> modules_with_sites;

// Where the jump at the start of `code` leads, if it has one.
uintptr_t jump_target(std::string_view code) {
  const uintptr_t address = address_of(code.data());
  if (code.size() >= 2 && code[0] == '\xeb') return address + 2 + load<int8_t>(&code[1]);
  return code.size() >= 5 && code[0] == '\xe9' ? address + 5 + load<int32_t>(&code[1]) : 0;
}

// A site's window leads to its sled, perhaps by way of a hop. It takes no lock.
PlannedPlace place_of(uintptr_t address) {
  for (const PlannedModule* each = modules_with_sites; each != nullptr;
       each = each->next_with_sites) {
    const uintptr_t stub = each->return_site_stub;
    if (stub == 0 || !each->is_in_place || each->image.code_from(address).empty()) continue;
    uintptr_t sled = jump_target(each->image.code_from(address));
    if (sled == 0) return PlannedPlace::kCode;
    if (const uintptr_t further = jump_target(each->image.code_from(sled))) sled = further;
    const bool is_on =
        each->trampolines.code_from(sled).size() >= kSledBytes && direct_call_target(sled) == stub;
    return is_on ? PlannedPlace::kReturnSiteOn : PlannedPlace::kCode;
  }
  return PlannedPlace::kNone;
}

// An import's slot leads to another module, or to the PLT until it is bound.
bool goes_through_own_pointer(const Module& module, const TailJump& jump) {
  if (jump.kind != TailJump::kThroughSlot ||
      module.image.bytes_from(jump.address, PF_W).size() < sizeof(uintptr_t)) {
    return false;
  }
  const auto target = load<uintptr_t>(jump.address);
  return target == 0 || module.function_at(target) != nullptr;
}

bool clones(const plan::Sled& sled) {
  return sled.kind >= SledKind::kBeforeSystemCall &&
         (sled.system_call == SYS_clone || sled.system_call == __NR_clone3);
}

bool sets_action(const plan::Sled& sled) {
  return sled.kind >= SledKind::kBeforeSystemCall && sled.system_call == SYS_rt_sigaction;
}

bool starts_child_or_program(const plan::Sled& sled) {
  return sled.system_call == __NR_vfork || sled.system_call == __NR_execve ||
         sled.system_call == __NR_execveat;
}

// The number of the system call in _exit() is not a constant there.
std::span<const plan::Sled> sleds_of_exit(const PlannedModule& libc) {
  const std::optional<ElfSymbol> symbol = libc.image.dynamic_symbols().find("_exit");
  const std::span<const plan::Unit> units = libc.plan.units();
  const auto unit = symbol
                        ? std::ranges::lower_bound(units, symbol->address, {}, &plan::Unit::address)
                        : units.end();
  return unit != units.end() && unit->address == symbol->address ? libc.plan.sleds_of(*unit)
                                                                 : std::span<const plan::Sled>();
}

}  // namespace

long set_planned_return_sites(PlannedModule& module, const Stubs* stubs) {
  constexpr SledKind kSite = SledKind::kReturnSite;
  if (module.link.module == nullptr || module.module->sleds.empty()) return 0;
  if (stubs == nullptr) {
    const bool has_any = module.return_site_stub.exchange(0) != 0;
    return has_any ? set_sleds(module, kSite, kSite, [](const plan::Sled&) { return 0; }) : 0;
  }
  long error = 0;
  const Thunks* thunks = thunks_for(*module.module, *stubs, error);
  if (thunks == nullptr) return error;
  module.return_site_stub = thunks->return_site;
  if (!std::exchange(module.has_had_sites, true)) {
    module.next_with_sites = modules_with_sites;
    modules_with_sites = &module;
    planned_place = place_of;
  }
  const Leavers leavers(*module.module);
  return set_sleds(module, kSite, kSite, [&](const plan::Sled& sled) {
    return leavers.may_leave_at(size_t{sled.callee} - 1) ? thunks->return_site : 0;
  });
}

// The site may be in a fragment, which lies anywhere.
PlannedSite find_return_site(const PlannedModule& module, uintptr_t return_address) {
  const std::span<const plan::Unit> units = module.plan.units();
  const uint32_t address = return_address - module.image.bias();
  const size_t likely = std::ranges::upper_bound(units, address, {}, &plan::Unit::address) -
                        units.begin() + units.size() - 1;
  for (size_t i = 0; i < units.size(); i++) {
    const plan::Unit& unit = units[(likely + i) % units.size()];
    for (const plan::Sled& sled : module.plan.sleds_of(unit)) {
      if (sled.kind == SledKind::kReturnSite && sled.return_address == address)
        return {&unit, &sled};
    }
    if (address - unit.address < unit.bytes) break;
  }
  return {};
}

long set_planned_return_site(PlannedModule& module, const plan::Sled& sled, const Stubs* stubs) {
  if (is_on(module, sled) == (stubs != nullptr)) return 0;
  long error = 0;
  const Thunks* thunks = stubs != nullptr ? thunks_for(*module.module, *stubs, error) : nullptr;
  if (error != 0) return error;
  return change_sled(module.trampolines, SledShape::kNop, module.plan.address_at(sled.offset),
                     thunks != nullptr ? thunks->return_site : 0);
}

void add_hidden_returns(const Module& module, Patcher& patcher, const Stubs& stubs) {
  if (module.sleds.empty()) return;
  const std::span<const Hook> hooks(&module.hooks[0], module.functions.size());
  const auto is_hidden = [](const Hook& hook) { return hook.part == Hook::kLandings; };
  if (std::ranges::none_of(hooks, is_hidden)) return;
  Scratch<Keyed> jumps(module.sleds.size());  // From one function to another, by their indices.
  const size_t anywhere = hooks.size();
  if (!jumps) return;
  for (const Sled& sled : module.sleds) {
    if (!sled.is_tail()) continue;
    const TailJump jump =
        decode_tail_jump(module.image, module.sled_image(), sled.address + sled_bytes(sled.shape));
    const Function* target =
        jump.kind == TailJump::kDirect ? module.function_at(jump.address) : nullptr;
    if (target != nullptr) jumps.push({sled.owner, module.index_of(*target)});
    if (jump.kind == TailJump::kIndirect || goes_through_own_pointer(module, jump))
      jumps.push({sled.owner, anywhere});
  }
  // It bounds the work on a long chain.
  constexpr int kMostRounds = 16;
  bool may_reach_any = false;
  bool has_changed = true;
  for (int round = 0; !may_reach_any && std::exchange(has_changed, false); round++) {
    may_reach_any = round == kMostRounds;
    for (const auto& [from, to] : jumps) {
      if (is_hidden(hooks[from])) continue;
      may_reach_any |= to == anywhere;
      if (to == anywhere || !is_hidden(hooks[to])) continue;
      patcher.turn_on_returns(to, stubs);
      has_changed = true;
    }
  }
  for (size_t i = 0; may_reach_any && i < hooks.size(); i++) {
    if (is_hidden(hooks[i])) patcher.turn_on_returns(i, stubs);
  }
}

bool watches_clone_and_sigaction(const PlannedModule& module) {
  bool has_clone = false;
  bool has_sigaction = false;
  bool are_all_on = true;
  module.for_each_unit([&](const plan::Unit& unit, const UnitState& state, const Hook* /*hook*/) {
    if ((unit.flags & plan::Unit::kMakesSystemCalls) == 0) return;
    for (const plan::Sled& sled : module.plan.sleds_of(unit)) {
      has_clone |= clones(sled);
      has_sigaction |= sets_action(sled);
      are_all_on &= !(clones(sled) || sets_action(sled)) || (state.is_in && is_on(module, sled));
    }
  });
  return has_clone && has_sigaction && are_all_on;
}

long set_system_call_sleds(PlannedModule& module, uint8_t wanted) {
  uintptr_t(&stubs)[2] = module.system_call_stubs;
  if (module.plan.header().system_calls == 0 || host.before_system_call == 0) return 0;
  if (stubs[0] == 0) {
    if (wanted == kNoSystemCalls) return 0;
    uintptr_t fresh[] = {host.before_system_call, host.after_system_call};
    if (const long error = module.bridges.make(module.trampolines, fresh)) return error;
    std::ranges::copy(fresh, stubs);
  }
  const auto wants = [&](SystemCalls kind) { return (wanted & kind) == kind; };
  const std::span<const plan::Sled> of_exit =
      wants(kThoseThatExit) ? sleds_of_exit(module) : std::span<const plan::Sled>();
  return set_sleds(
      module, SledKind::kBeforeSystemCall, SledKind::kAfterSystemCall, [&](const plan::Sled& sled) {
        const bool is_wanted = wants(kAllSystemCalls) || (wants(kThoseThatClone) && clones(sled)) ||
                               (wants(kSigaction) && sets_action(sled)) ||
                               (wants(kThoseThatStart) && starts_child_or_program(sled)) ||
                               (&sled >= of_exit.data() && &sled < of_exit.data() + of_exit.size());
        return is_wanted ? stubs[sled.kind == SledKind::kAfterSystemCall ? 1 : 0] : 0;
      });
}

}  // namespace ftrace::plans
