#include "ftrace/plans/windows.h"

#include <algorithm>
#include <utility>

#include "ftrace/arch/detours.h"
#include "ftrace/base/host.h"
#include "ftrace/base/process_status.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/plans/errands.h"
#include "ftrace/plans/unit_windows.h"

namespace ftrace::plans {
namespace {

// The sessions for which the threads could not be held. Asking again would stall every dlopen.
uint64_t refused_sessions = UINT64_MAX;

// Whether the session has yet to be turned on, or on again. By then the process may have many
// threads.
bool is_paused(Session& session) {
  const TraceState& state = session.trace().state;
  return !state.is_running &&
         (state.run != 0 || session.options().paused || session.origin() == Origin::kProgram);
}

bool is_known_to(const Session& session, const PlannedModule& module) {
  return module.link.module != nullptr &&
         module.module->prepared_for[session.slot] == session.serial;
}

// Whether the unit has sleds that end other functions' calls.
bool may_end_other_calls(const PlannedModule& module, const plan::Unit& unit) {
  return std::ranges::any_of(module.plan.sleds_of(unit), [](const plan::Sled& sled) {
    return sled.kind == SledKind::kLanding || sled.kind == SledKind::kReturnSite;
  });
}

// A library that is loaded later may bring the first tail call that needs a return site.
bool will_want(Session& session, const PlannedModule& module, const plan::Unit& unit) {
  const Trace& trace = session.trace();
  if (!is_paused(session)) {
    return session.origin() != Origin::kAttach && !trace.options.modules.empty() &&
           is_known_to(session, module) && may_end_other_calls(module, unit);
  }
  if (trace.options.traces_syscalls && (unit.flags & plan::Unit::kMakesSystemCalls) != 0)
    return true;
  if (!is_known_to(session, module)) return false;
  const Function* function = module.module->function_at(module.image.bias() + unit.address);
  if (function != nullptr) {
    const Probe& probe = trace.probes.of(*function);
    if (probe.is_traced || (probe.is_in_library && trace.wants_library_exits)) return true;
  }
  return may_end_other_calls(module, unit);
}

bool is_wanted(const PlannedModule& module, const plan::Unit& unit, const Sessions& sessions) {
  for (const plan::Sled& sled : module.plan.sleds_of(unit)) {
    if (is_on(module, sled)) return true;
  }
  return std::ranges::any_of(
      sessions, [&](const SessionRef& session) { return will_want(*session, module, unit); });
}

bool is_watched(const PlannedModule& module, const plan::Unit& unit) {
  return module.is_loader &&
         std::ranges::any_of(module.plan.windows_of(unit), [&](const plan::Window& window) {
           return is_watched_code(module.image.bias() + window.address, window.bytes);
         });
}

// A thread that the tool moves out of such a window has not made its call. So the callee would
// return to an address that a shadow stack does not have.
bool has_calling_window(const PlannedModule& module, const plan::Unit& unit) {
  return std::ranges::any_of(module.plan.windows_of(unit), [&](const plan::Window& window) {
    char room[UINT8_MAX];
    return arch::is_calling_window(module.plan.new_bytes(window, room));
  });
}

void tell(const Sessions& sessions, const Text& text) {
  for (const SessionRef& session : sessions) Notice(&session->console()) << text.view();
}

// Marks the units that are to change, and returns whether there is one.
bool choose_changes(PlannedModule& module, const Sessions& sessions, bool may_take_out) {
  bool has_changes = false;
  uint64_t unfit = 0;
  uint64_t calling = 0;
  const bool avoids_calls = may_take_out && arch::has_shadow_stack();
  module.for_each_unit([&](const plan::Unit& unit, UnitState& now, const Hook* hook) {
    const bool rests = hook != nullptr && hook->part == Hook::kResting;
    const bool may_come_out = may_take_out && !now.is_for_good && (now.is_in || now.is_resting);
    const bool may_go_in = !now.is_in && !now.is_unfit;
    now.is_changing = false;
    if ((!may_come_out && !may_go_in) || (rests && now.is_resting)) return;
    now.is_wanted = rests || is_wanted(module, unit, sessions);
    if (!(now.is_wanted ? may_go_in : may_come_out) || is_watched(module, unit)) return;
    if (!has_expected_bytes(module, unit, now.is_in)) {
      now.is_unfit = now.is_wanted;
      unfit += now.is_unfit ? 1 : 0;
    } else if (avoids_calls && now.is_wanted && has_calling_window(module, unit)) {
      now.is_unfit = true;
      calling++;
    } else {
      now.is_changing = has_changes = true;
    }
  });
  if (calling != 0) {
    tell(sessions, Message() << "in " << Escaped{module.path}
                             << ", a shadow stack keeps an attach from tracing " << calling
                             << " of the functions");
  }
  tell_of_changed_code(module, unfit);
  return has_changes;
}

// It allocates nothing. Returns 0 or the error.
long write_changes(PlannedModule& module, bool is_for_good) {
  CodeWriter writer(module.image);
  module.note_reached();
  UnitState* state = module.states;
  for (const plan::Unit& unit : module.plan.units()) {
    UnitState& now = *state++;
    if (!now.is_changing || writer.error() != 0) continue;
    for (const plan::Window& window : module.plan.windows_of(unit))
      write_window(writer, module, window, now.is_wanted);
    now.is_in = now.is_wanted;
    now.is_resting = false;
    now.is_for_good = now.is_in && is_for_good;
  }
  return writer.error();
}

// Such a hop stays in while its unit rests.
bool is_hop_of_site(const PlannedModule& module, const plan::Move& move) {
  return std::ranges::any_of(
      module.plan.windows_of(module.plan.units()[move.unit]), [&](const plan::Window& window) {
        return window.address == move.address && window.role == plan::Window::kHopOfSite;
      });
}

bool list_moves(ModuleTable& modules, Scratch<Keyed>& moves) {
  static_assert(sizeof(ThreadMove) == sizeof(Keyed));
  if (!moves) return false;
  modules.for_each([&](const PlannedModule& module) {
    if (!module.has_changes) return;
    for (const plan::Move& move : module.plan.moves()) {
      const UnitState& state = module.states[move.unit];
      const bool is_hop = move.when == plan::Move::kComingOut;
      if (state.is_changing &&
          (state.is_in == is_hop || (state.is_resting && is_hop_of_site(module, move)))) {
        moves.push({module.image.bias() + move.address, module.plan.address_at(move.offset)});
      }
    }
  });
  return sort_by_key(moves);
}

// `error` says why the threads could not be held, if so.
void write_with_threads_held(ModuleTable& modules, Session& attached, Text& error) {
  size_t most = 0;
  modules.for_each([&](const PlannedModule& module) {
    most += module.has_changes ? module.plan.moves().size() : 0;
  });
  Scratch<Keyed> moves(most);
  if (!list_moves(modules, moves)) {
    error << kNoMemoryToTrace;
    return;
  }
  // The tool may move a thread into the trampolines even if it then fails.
  modules.for_each([](PlannedModule& module) {
    if (module.has_changes) module.note_reached();
  });
  const HeldThreads held(attached,
                         {reinterpret_cast<const ThreadMove*>(moves.begin()), moves.size()}, error);
  if (!held) return;
  modules.for_each([&](PlannedModule& module) {
    if (std::exchange(module.has_changes, false)) module.write_error = write_changes(module, false);
  });
}

// Whether a function, or a system call, goes unseen for want of these changes.
bool misses_calls(const PlannedModule& module, const Sessions& sessions) {
  const UnitState* state = module.states;
  return std::ranges::any_of(module.plan.units(), [&](const plan::Unit& unit) {
    const UnitState& now = *state++;
    if (!now.is_changing || !now.is_wanted) return false;
    const Function* function = module.link.module != nullptr
                                   ? module.module->function_at(module.image.bias() + unit.address)
                                   : nullptr;
    return std::ranges::any_of(sessions, [&](const SessionRef& session) {
      return (session->options().traces_syscalls &&
              (unit.flags & plan::Unit::kMakesSystemCalls) != 0) ||
             (function != nullptr && session->trace().probes.of(*function).is_traced);
    });
  });
}

// With no /proc, a process is known to have one thread only at the start of its program.
void check_for_threads(const Sessions& sessions, bool is_in_loader, Text& error) {
  const uint64_t threads = ProcessStatus(0)[ProcessStatus::kThreads];
  const SessionRef own = sessions.own();
  const bool is_starting = own && own->origin() != Origin::kProgram &&
                           own->trace().state.run == 0 && !host.command.empty() && !is_in_loader;
  if (threads == 1 || (threads == 0 && is_starting)) return;
  error << (threads == 0 ? "/proc does not say whether other threads are running"
                         : "other threads are running already")
        << "; give the flags when the program starts, or use ftrace attach";
}

// Identifies the present set of sessions. Those that are closing count too, or else one failed
// detach would have the same key as every later one.
uint64_t key_of(const Sessions& sessions) {
  uint64_t key = sessions.size();
  for (const SessionRef& session : Sessions(Sessions::kClosingToo))
    key = hash_text(bytes_of(session->serial), key);
  return key;
}

}  // namespace

bool has_windows_in(const PlannedModule& module) {
  return module.has_plan() &&
         std::any_of(module.states, module.states + module.plan.units().size(),
                     [](const UnitState& state) { return state.is_in || state.is_resting; });
}

void tell_of_changed_code(const PlannedModule& module, uint64_t functions) {
  if (functions == 0) return;
  tell(Sessions(),
       Message() << "in " << Escaped{module.path} << ", " << functions
                 << (functions == 1 ? " function is" : " functions are")
                 << " not traced: the code differs from the file's, as it does under a breakpoint");
}

void set_windows(ModuleTable& modules, const Sessions& sessions, bool is_in_loader) {
  const Sessions all(Sessions::kClosingToo);
  const SessionRef attached = all.find(has_tool);
  const bool was_refused = refused_sessions == key_of(sessions);
  bool needs_hold = false;
  modules.for_each([&](PlannedModule& module) {
    const bool is_fresh = std::exchange(module.is_fresh, false);
    module.has_changes = module.has_plan() && (is_fresh || !was_refused) &&
                         choose_changes(module, sessions, static_cast<bool>(attached));
    if (is_fresh && std::exchange(module.has_changes, false))
      module.write_error = write_changes(module, !attached);
    needs_hold |= module.has_changes;
  });

  Message error;
  if (needs_hold && attached) {
    write_with_threads_held(modules, *attached, error);
  } else if (needs_hold) {
    // A thread that a tool has borrowed may have been stopped in the very bytes that move.
    const bool is_borrowed = std::ranges::any_of(
        all, [](const SessionRef& each) { return each->origin() == Origin::kAttach; });
    if (is_borrowed) error << "the attached tool has gone";
    if (!is_borrowed) check_for_threads(sessions, is_in_loader, error);
  }
  if (!error.empty()) refused_sessions = key_of(sessions);

  Message missed;
  modules.for_each([&](PlannedModule& module) {
    if (module.has_changes && error.empty()) module.write_error = write_changes(module, true);
    if (module.has_changes && !error.empty() && misses_calls(module, sessions)) {
      module.put_name(missed << (missed.empty() ? "" : ", "));
    }
    if (const long failure = std::exchange(module.write_error, 0)) {
      if (std::exchange(module.failed_sessions, key_of(sessions)) == key_of(sessions)) return;
      tell(sessions, Message() << "cannot patch " << Escaped{module.path} << " (" << Cause{failure}
                               << "), so it runs untraced");
    }
  });
  if (!missed.empty())
    tell(sessions, Message() << "cannot trace " << missed.view() << ": " << error.view());
  if (sessions.size() == 0 && attached && !error.empty()) {
    Notice(&attached->console())
        << "the original code could not be put back, though it runs as it did: " << error.view();
  }
}

}  // namespace ftrace::plans
