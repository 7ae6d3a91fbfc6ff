#include "ftrace/plans/resting.h"

#include <fcntl.h>
#include <sched.h>

#include <algorithm>
#include <optional>

#include "ftrace/arch/detours.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/plans/loose_sleds.h"
#include "ftrace/plans/unit_windows.h"
#include "ftrace/plans/windows.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/module_patch.h"

namespace ftrace::plans::resting {
namespace {

// After a thread has started, the windows stay in for this many reviews. A program that starts one
// after another would otherwise pay for two changes each time.
constexpr uint32_t kReviewsAfterThread = 8;

struct State {
  std::atomic<ModuleTable*> modules = nullptr;  // Null until a session may let windows rest.
  bool is_wanted = false;
  std::atomic<bool> has_windows_out = false;
  std::atomic<uint32_t> reviews_to_wait = 0;
  // The process in which a child that is no thread has come to share the memory, or 0.
  std::atomic<uint32_t> sharing_process = 0;
  std::atomic<bool> has_had_unseen_handler = false;
  // /proc has said so, and no thread has started since.
  std::atomic<bool> has_one_thread = false;
};

constinit State state;

template <typename Visit>
void for_each_module(Visit visit) {
  if (ModuleTable* modules = state.modules) {
    modules->for_each([&](PlannedModule& module) {
      if (module.has_plan() && module.link.module != nullptr) visit(module);
    });
  }
}

// The folder has a link for each thread, and two more. Nothing is opened, because the descriptor
// might be the one that the program is about to use. After a chroot, the last answer stands,
// and no later review takes a window out.
bool has_one_thread() {
  struct stat folder = {};
  if (sys::call(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &folder, 0) == 0) {
    state.has_one_thread = folder.st_nlink == 3;
  } else {
    state.reviews_to_wait = kReviewsAfterThread;
  }
  return state.has_one_thread;
}

// The caller must hold an OptionalWork that is true.
bool is_alone() {
  return state.sharing_process != sys::pid() && !state.has_had_unseen_handler &&
         !Registry::is_borrowed_memory() && CodeWriter::needs_no_file() && has_one_thread() &&
         Controller::sees_all_handlers();
}

bool may_take_out() { return state.is_wanted && state.reviews_to_wait == 0; }

// Changes windows in one module. It makes the code writable only once that is needed.
class Mover {
 public:
  explicit Mover(PlannedModule& module, CodeRange range = {}) : module_(module), range_(range) {}
  Mover(const Mover&) = delete;
  Mover& operator=(const Mover&) = delete;
  ~Mover() { tell_of_changed_code(module_, unfit_); }

  // For a window that does not belong with the rest of its unit.
  void set_window(const plan::Window& window, bool is_in) {
    if (looks_like(module_, window, !is_in)) write(window, is_in);
  }

  void set_resting(const plan::Unit& unit, UnitState& now, bool rests) {
    if (!(rests ? now.is_in : now.is_resting) || now.is_unfit) return;
    if (!has_expected_bytes(module_, unit, now.is_in)) {
      now.is_unfit = !rests;
      unfit_ += now.is_unfit ? 1 : 0;
      return;
    }
    for (const plan::Window& window : module_.plan.windows_of(unit)) {
      if (window.role == plan::Window::kOfUnit && !write(window, !rests)) return;
    }
    now.is_resting = rests;
    now.is_in = !rests;
  }

 private:
  // Either every write succeeds or none does.
  bool write(const plan::Window& window, bool is_in) {
    if (!writer_) writer_.emplace(module_.image, range_);
    if (!writer_->is_writable()) return false;
    if (!is_in) state.has_windows_out = module_.has_windows_out = true;
    write_window(*writer_, module_, window, is_in);
    return true;
  }

  PlannedModule& module_;
  const CodeRange range_;
  std::optional<CodeWriter> writer_;
  uint64_t unfit_ = 0;
};

// Makes `change` to those windows outside a review, if that is safe now.
template <typename Change>
void move_now(PlannedModule& module, std::span<const plan::Window> windows, Change change) {
  if (windows.empty()) return;
  const CodeRange range = {address_of(place_of(module, windows.front())),
                           address_of(place_of(module, windows.back())) + windows.back().bytes};
  if (!is_alone() || may_be_writable(module.image, range)) return;
  Mover mover(module, range);
  change(mover);
}

// A landing or a system call may need the unit's windows.
bool may_rest(const PlannedModule& module, const plan::Unit& unit, const UnitState& now,
              const Hook* hook) {
  return hook != nullptr && hook->part == Hook::kResting && !now.is_needed_for_site &&
         std::ranges::none_of(module.plan.sleds_of(unit), [&](const plan::Sled& sled) {
           return sled.kind != SledKind::kReturnSite && is_on(module, sled) &&
                  (sled.kind != SledKind::kLanding ||
                   module.plan.own_window_of(unit, sled) == nullptr);
         });
}

// With `takes_out` false, every window goes back in.
void match_sleds(PlannedModule& module, bool takes_out) {
  if (!takes_out && !module.has_windows_out) return;
  Mover mover(module);
  const bool has_sites_to_match = !std::exchange(module.do_sites_match, takes_out) || !takes_out;
  module.for_each_unit([&](const plan::Unit& unit, UnitState& now, const Hook* hook) {
    if (!now.is_in && !now.is_resting) return;
    mover.set_resting(unit, now, takes_out && may_rest(module, unit, now, hook));
    if (!has_sites_to_match) return;
    for (const plan::Sled& sled : module.plan.sleds_of(unit)) {
      const plan::Window* window =
          sled.kind == SledKind::kReturnSite ? module.plan.own_window_of(unit, sled) : nullptr;
      if (window != nullptr) mover.set_window(*window, !takes_out || is_on(module, sled));
    }
  });
  module.has_windows_out &= takes_out;
}

// Returns false if some window that is out could not go back in.
bool find_what_may_move() {
  const bool is_worth_asking = state.has_windows_out || may_take_out();
  const bool may_move = is_worth_asking && is_alone();
  bool is_stuck = false;
  for_each_module([&](PlannedModule& module) {
    module.may_move = may_move && !may_be_writable(module.image);
    is_stuck |= module.has_windows_out && !module.may_move;
  });
  return !is_stuck;
}

// Returns whether any module keeps its windows in.
bool match_all(bool takes_out) {
  bool has_windows_out = false;
  bool keeps_any = false;
  for_each_module([&](PlannedModule& module) {
    if (module.may_move) match_sleds(module, takes_out);
    has_windows_out |= module.has_windows_out;
    keeps_any |= !module.may_move || !takes_out;
  });
  state.has_windows_out = has_windows_out;
  return keeps_any;
}

void put_all_back() {
  state.reviews_to_wait = kReviewsAfterThread;
  if (!state.has_windows_out || Registry::is_borrowed_memory()) return;
  run_session_work([] {
    const Controller controller;
    if (const sys::OptionalWork work; work) {
      find_what_may_move();
      match_all(false);
    }
  });
}

UnitState& state_of(const PlannedModule& module, const plan::Unit& unit) {
  return module.states[&unit - module.plan.units().data()];
}

SiteCover set_site(PlannedModule& module, PlannedSite site, SiteWish wish, const Stubs& stubs) {
  const plan::Unit& unit = *site.unit;
  UnitState& now = state_of(module, unit);
  const bool is_on = wish != SiteWish::kOff;
  if (!now.is_in && !now.is_resting) return SiteCover::kNone;
  if (set_planned_return_site(module, *site.sled, is_on ? &stubs : nullptr) != 0)
    return SiteCover::kNone;
  if (const plan::Window* window = module.plan.own_window_of(unit, *site.sled)) {
    if (!looks_like(module, *window, is_on) && (is_on || (module.may_move && may_take_out())))
      move_now(module, {window, 1}, [&](Mover& mover) { mover.set_window(*window, is_on); });
    return is_on && looks_like(module, *window, true) ? SiteCover::kLasting : SiteCover::kNone;
  }
  if (wish == SiteWish::kOnAtAnyCost && now.is_resting) {
    move_now(module, module.plan.windows_of(unit),
             [&](Mover& mover) { mover.set_resting(unit, now, false); });
  }
  now.is_needed_for_site |= is_on && now.is_in;
  return is_on && now.is_in ? SiteCover::kUntilReview : SiteCover::kNone;
}

}  // namespace

void follow_sessions(ModuleTable& modules, const Sessions& sessions) {
  state.is_wanted = false;
  if (!sessions.find([](Session& each) { return each.may_move_windows(); })) {
    state.has_one_thread = false;
    return;
  }
  state.modules = &modules;
  modules.for_each([](PlannedModule& module) {
    if (!module.has_plan()) return;
    // A thread that is moved out of a window with a call in it would upset a shadow stack.
    if (module.is_libc)
      state.is_wanted = watches_clone_and_sigaction(module) && !arch::has_shadow_stack();
    module.do_sites_match = module.may_move = false;
    module.is_sheltered = !arch::has_shadow_stack();
  });
}

bool begin_review() {
  if (state.reviews_to_wait != 0) state.reviews_to_wait--;
  for_each_module([](const PlannedModule& module) {
    for (UnitState& each : std::span(module.states, module.plan.units().size()))
      each.is_needed_for_site = false;
  });
  return find_what_may_move();
}

bool end_review() { return match_all(may_take_out()); }

SiteCover set_return_site(uintptr_t address, SiteWish wish, const Stubs& stubs) {
  SiteCover cover = state.modules != nullptr ? SiteCover::kNone : SiteCover::kLasting;
  for_each_module([&](PlannedModule& module) {
    if (module.return_site_stub == 0 || module.image.code_from(address).empty()) return;
    if (const PlannedSite site = find_return_site(module, address); site.sled != nullptr)
      cover = set_site(module, site, wish, stubs);
  });
  return cover;
}

Awaiting set_awaited(uintptr_t address, bool is_awaited, const PatchPlan& plan) {
  Awaiting result = Awaiting::kImpossible;
  for_each_module([&](PlannedModule& module) {
    const Function* function = module.module->function_at(address);
    if (function == nullptr) return;
    const plan::Unit& unit = *std::ranges::lower_bound(
        module.plan.units(), address - module.image.bias(), {}, &plan::Unit::address);
    UnitState& now = state_of(module, unit);
    if ((unit.flags & plan::Unit::kHasAllExits) == 0 || (!now.is_in && !now.is_resting)) return;
    Hook& hook = module.module->hook_of(*function);
    const Hook::Part before = hook.part;
    result = Awaiting::kAsBefore;
    if (std::exchange(hook.is_awaited, is_awaited) == is_awaited) return;
    ModulePatch(plan, *module.module).patch_one(*function);
    if (hook.part == before) return;
    result = Awaiting::kPatched;
    const bool rests = module.may_move && may_take_out() && may_rest(module, unit, now, &hook);
    if (rests == now.is_resting) return;
    move_now(module, module.plan.windows_of(unit),
             [&](Mover& mover) { mover.set_resting(unit, now, rests); });
  });
  return result;
}

// An address may have a move for each state of its unit. The one for going in also serves a return
// site's window, which may be out while the rest are in.
uintptr_t shelter(uintptr_t address) {
  const ModuleTable* modules = state.modules;
  const PlannedModule* module = modules != nullptr ? modules->around(address) : nullptr;
  if (module == nullptr || !module->is_sheltered) return address;
  uintptr_t sheltered = address;
  for (const plan::Move& move : std::ranges::equal_range(
           module->plan.moves(), address - module->image.bias(), {}, &plan::Move::address)) {
    const UnitState now = module->states[move.unit];
    if (move.when == plan::Move::kComingOut) {
      if (now.is_in) return module->plan.address_at(move.offset);
    } else if (now.is_in || now.is_resting) {
      sheltered = module->plan.address_at(move.offset);
    }
  }
  return sheltered;
}

void before_clone(uint64_t flags) {
  if (state.modules == nullptr || (flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM) return;
  put_all_back();
  state.has_one_thread = false;
  if ((flags & CLONE_THREAD) == 0) state.sharing_process = sys::pid();
}

void before_unseen_handler() {
  if (state.modules == nullptr) return;
  put_all_back();
  state.has_had_unseen_handler = true;
}

}  // namespace ftrace::plans::resting
