#include "ftrace/plans/resting.h"

#include <algorithm>

#include "ftrace/base/process_status.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/patcher.h"
#include "ftrace/plans/windows.h"
#include "ftrace/session/budgeting.h"

namespace ftrace::plans {
namespace {

// glibc asks the loader for one of these before it starts a thread, whoever has wanted that.
constexpr std::string_view kThreadPreludes[] = {"_dl_allocate_tls", "_dl_allocate_tls_init"};

using Prelude = void*(void* memory, long flag);

struct State {
  ModuleTable* modules = nullptr;
  bool may_move = false;
  bool has_windows_out = false;  // They may all have gone back in since.
  bool has_looked_for_slots = false;
  uint32_t threaded_epoch = 0;  // Of the process, if it has been about to start a thread.
  Image libc;
  uintptr_t slots[std::size(kThreadPreludes)] = {};  // In its GOT.
  Prelude* preludes[std::size(kThreadPreludes)] = {};
};

constinit State state;

UnitState& state_of(const PlannedModule& module, const plan::Unit& unit) {
  return module.states[&unit - module.plan.units().data()];
}

template <typename Visit>
void for_each_with_functions(ModuleTable& modules, Visit visit) {
  modules.for_each([&](PlannedModule& module) {
    if (module.has_plan() && module.link.module != nullptr) visit(module);
  });
}

bool has_windows_out(ModuleTable& modules) {
  bool has_any = false;
  for_each_with_functions(modules, [&](const PlannedModule& module) {
    has_any = has_any || std::any_of(module.states, module.states + module.plan.units().size(),
                                     [](const UnitState& each) { return each.is_resting; });
  });
  return has_any;
}

// A handler's frame is on this stack, unless the thread is on another one now or has used fibers.
bool is_interrupted_in_window(ModuleTable& modules, uintptr_t stack_pointer) {
  Thread& thread = *this_thread;
  if (&thread == &no_thread || !thread.home.holds(stack_pointer)) return true;
  for (const SessionRef& session : Sessions()) {
    if (session->trace().fibers.has_had_any()) return true;
  }
  bool is_inside = false;
  for (uintptr_t word = round_up(stack_pointer, sizeof word); word < thread.home.top;
       word += sizeof word) {
    const uintptr_t place = arch::interrupted_place_at(word);
    if (place == 0) continue;
    for_each_with_functions(modules, [&](const PlannedModule& module) {
      is_inside |=
          std::ranges::binary_search(module.plan.moves(), place - module.image.bias(), {},
                                     [](plan::Move move) -> uintptr_t { return move.address; });
    });
  }
  return is_inside;
}

// Moves those of the units that are marked as changing.
long write_marked(PlannedModule& module) {
  CodeWriter writer(module.image);
  for (const plan::Unit& unit : module.plan.units()) {
    UnitState& now = state_of(module, unit);
    if (!now.is_changing) continue;
    now.is_changing = false;
    if (writer.error() != 0) continue;
    if (!has_expected_bytes(module, unit, now.is_in)) {
      // Windows that are in simply stay. Those that cannot go back would leave a gap in the trace.
      if (now.is_in) continue;
      return -EBUSY;
    }
    write_windows(module, unit, !now.is_in, writer);
    now.is_resting = now.is_in;
    now.is_in = !now.is_in;
  }
  return writer.error();
}

template <size_t kIndex>
void* before_thread(void* memory, long flag) {
  const uintptr_t at = address_of(__builtin_frame_address(0));
  state.threaded_epoch = process_epoch();
  if (state.has_windows_out && !Registry::is_abandoned()) {
    run_session_work([&] {
      Controller controller;
      const sys::OptionalWork work;
      if (work && prepare_to_move_windows(*state.modules, at) && state.may_move) {
        for_each_with_functions(*state.modules,
                                [](PlannedModule& module) { wake_units(module, nullptr); });
      }
      state.has_windows_out = false;
    });
  }
  return state.preludes[kIndex](memory, flag);
}

void find_slots() {
  for (LoadedModules modules; const LoadedModule* each = modules.next();) {
    if (each->header == nullptr || state.slots[0] != 0) continue;
    const Image image(each->header);
    const SymbolTable symbols = image.dynamic_symbols();
    const std::string_view table =
        head(image.dynamic_table(DT_JMPREL), image.dynamic_value(DT_PLTRELSZ));
    for (size_t at = 0; at + sizeof(Elf64_Rela) <= table.size(); at += sizeof(Elf64_Rela)) {
      const auto relocation = load<Elf64_Rela>(&table[at]);
      const size_t index = ELF64_R_SYM(relocation.r_info);
      const std::optional<ElfSymbol> symbol =
          index < symbols.size() ? symbols.at(index) : std::nullopt;
      for (size_t i = 0; i < std::size(kThreadPreludes) && symbol && !symbol->is_defined; i++) {
        if (symbol->name != kThreadPreludes[i]) continue;
        state.libc = image;
        state.slots[i] = image.bias() + relocation.r_offset;
      }
    }
  }
}

// A slot that was not yet bound loses our function at its first use, so this is asked each time.
bool watches_for_threads() {
  if (!state.has_looked_for_slots && loader_state() == LoaderState::kSettled) {
    state.has_looked_for_slots = true;
    find_slots();
  }
  const uintptr_t ours[] = {address_of(before_thread<0>), address_of(before_thread<1>)};
  for (size_t i = 0; i < std::size(ours); i++) {
    if (state.slots[i] == 0) return false;
    if (load<uintptr_t>(state.slots[i]) == ours[i]) continue;
    state.preludes[i] = load<Prelude*>(state.slots[i]);
    write_slot(state.libc, state.slots[i], ours[i]);
    if (load<uintptr_t>(state.slots[i]) != ours[i]) return false;
  }
  return true;
}

// Whether none of its sleds is on, but for return sites that no call has needed of late.
bool is_idle(const PlannedModule& module, const plan::Unit& unit) {
  return std::ranges::none_of(module.plan.sleds_of(unit), [&](const plan::Sled& sled) {
    return direct_call_target(module.plan.address_at(sled.offset)) != 0 &&
           (sled.kind != SledKind::kReturnSite ||
            is_known_to_be_on(module.image.bias() + sled.return_address));
  });
}

bool has_entry_on(const PlannedModule& module, const plan::Unit& unit) {
  return (unit.flags & plan::Unit::kHasEntry) == 0 ||
         direct_call_target(module.plan.address_at(module.plan.sleds_of(unit)[0].offset)) != 0;
}

}  // namespace

bool prepare_to_move_windows(ModuleTable& modules, uintptr_t stack_pointer) {
  state.modules = &modules;
  bool has_plans = false;
  for_each_with_functions(modules, [&](const PlannedModule&) { has_plans = true; });
  state.may_move = has_plans && !is_interrupted_in_window(modules, stack_pointer) &&
                   ProcessStatus(0)[ProcessStatus::kThreads] == 1;
  state.has_windows_out = has_windows_out(modules);
  return state.may_move || !state.has_windows_out;
}

long move_resting_windows(ModuleTable& modules, const Budget& budget) {
  if (!state.may_move) return 0;
  const bool may_rest =
      Sessions().size() == 1 && state.threaded_epoch != process_epoch() && watches_for_threads();
  long error = 0;
  for_each_with_functions(modules, [&](PlannedModule& module) {
    const std::span<const plan::Unit> units = module.plan.units();
    for (const plan::Unit& unit : units) state_of(module, unit).is_changing = false;
    bool has_changes = false;
    for (const Gauge* gauge = budget.first(); gauge != nullptr; gauge = gauge->next) {
      if (gauge->function->module != module.module || gauge->entry.drops == 0) continue;
      const auto unit = std::ranges::lower_bound(
          units, gauge->function->address - module.image.bias(), {}, &plan::Unit::address);
      if (unit == units.end()) continue;
      UnitState& now = state_of(module, *unit);
      const bool is_out = may_rest && gauge->is_off && is_idle(module, *unit);
      now.is_changing = (now.is_in || now.is_resting) && is_out != now.is_resting;
      has_changes |= now.is_changing;
    }
    if (has_changes) error = std::min(error, write_marked(module));
    state.has_windows_out |= has_changes;
  });
  return error;
}

long wake_units(PlannedModule& module, const plan::Unit* only) {
  bool has_changes = false;
  for (const plan::Unit& unit : module.plan.units()) {
    UnitState& now = state_of(module, unit);
    now.is_changing = now.is_resting && (only == nullptr || only == &unit);
    has_changes |= now.is_changing;
  }
  if (!has_changes) return 0;
  return state.may_move ? write_marked(module) : -EBUSY;
}

const plan::Unit* set_planned_return_site(PlannedModule& module, uintptr_t return_address,
                                          const Stubs* stubs) {
  if (!module.has_plan() || module.link.module == nullptr || module.return_site_stub == 0 ||
      module.image.code_from(return_address).empty()) {
    return nullptr;
  }
  // The site may be in a fragment, which lies anywhere.
  const std::span<const plan::Unit> units = module.plan.units();
  const uint32_t address = return_address - module.image.bias();
  const size_t likely = std::ranges::upper_bound(units, address, {}, &plan::Unit::address) -
                        units.begin() + units.size() - 1;
  for (size_t i = 0; i < units.size(); i++) {
    const plan::Unit& unit = units[(likely + i) % units.size()];
    for (const plan::Sled& sled : module.plan.sleds_of(unit)) {
      if (sled.kind != SledKind::kReturnSite || sled.return_address != address) continue;
      long error = 0;
      const Thunks* thunks = stubs != nullptr ? thunks_for(*module.module, *stubs, error) : nullptr;
      if (error == 0) {
        error =
            change_sled(module.trampolines, SledShape::kNop, module.plan.address_at(sled.offset),
                        thunks != nullptr ? thunks->return_site : 0);
      }
      return error == 0 && stubs != nullptr && state_of(module, unit).is_resting ? &unit : nullptr;
    }
    if (address - unit.address < unit.bytes) break;
  }
  return nullptr;
}

bool stays_at_rest(const PlannedModule& module, const plan::Unit& unit, const Sessions& sessions) {
  return state_of(module, unit).is_resting && !has_entry_on(module, unit) && sessions.size() == 1 &&
         (*sessions.begin())->options().budget != 0;
}

}  // namespace ftrace::plans
