#include "ftrace/session/controller.h"

#include "ftrace/base/host.h"
#include "ftrace/calls/unwinder.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/module_list.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/session/budgeting.h"
#include "ftrace/session/module_patch.h"
#include "ftrace/session/pipelines.h"
#include "ftrace/session/plan_hooks.h"
#include "ftrace/syscalls/functions.h"

namespace ftrace {
namespace {

struct State {
  Lock lock;
  ModuleList modules;
  UserHandler handler;
  std::atomic<bool> has_handler = false;
  std::atomic<bool> is_handler_stopped = false;
  void (*observer)() = nullptr;

  size_t patched_sessions = 0;
  // The session for which the sleds were turned on when all were off, and the pipeline that they
  // lead to. A sled that is on keeps its target, so no other session can have the fast paths. This
  // one has them whenever it is the only session that runs.
  uint32_t first_serial = 0;
  Pipeline pipeline = {};
  // What the code was last made to match.
  PatchPlan plan = {};
  const Stubs* site_stubs = nullptr;
};

constinit State state;

Pipeline pipeline_of(Session& session) {
  const Options& options = session.options();
  return choose_pipeline(session.shape_with(session.following_calls()),
                         options.has_roots() || options.max_depth != 0,
                         session.trace().fibers.misses_calls);
}

void assign_handler(const Sessions& sessions) {
  const SessionRef own = sessions.own();
  const Registry registry;
  for (const SessionRef& session : sessions) {
    const bool is_chosen = own ? &*own == &*session
                               : &session == sessions.begin() &&
                                     (!state.is_handler_stopped || session->options().paused);
    session->trace().state.handler = is_chosen ? state.handler : UserHandler{};
  }
}

}  // namespace

Controller::Controller() : held_(state.lock) {}

bool Controller::add(Session& session) {
  // Until something has been published, a child of vfork cannot be told from its parent.
  if (Registry().generation() == 0) publish(false);
  if (!Registry().add(session)) return false;
  state.observer();
  update();
  return true;
}

void Controller::read_modules(const Sessions& sessions) {
  Message problem;
  bool is_up_to_date = false;
  if (plan_hooks != nullptr) plan_hooks->find_modules(state.modules, sessions);
  for (const SessionRef& session : sessions) {
    if (session->following_calls() == 0) continue;
    if (!std::exchange(is_up_to_date, true)) state.modules.update(problem);
    if (!problem.empty()) Notice(&session->console()) << problem.view();
    const auto prepare = [&](Module& module) {
      uint32_t& serial = module.prepared_for[session->slot];
      if (std::exchange(serial, session->serial) != session->serial) session->add_module(module);
    };
    state.modules.for_each(prepare);
    if (!session->options().traces_syscalls) continue;
    const bool can_hear = host.has_strace || plan_hooks != nullptr;
    if (Module* module = can_hear ? syscalls::module(state.modules.last_function_id()) : nullptr) {
      prepare(*module);
      continue;
    }
    session->trace().options.traces_syscalls = false;
    Notice(&session->console())
        << (can_hear ? kNoMemoryToTrace
                     : "--ftrace-syscalls needs the mini libc, or a dynamic link and no set-uid");
  }
}

// Makes the code match the sessions that run, and `starting` if that is given.
long Controller::patch(Session* starting) {
  const Sessions sessions;
  assign_handler(sessions);
  read_modules(sessions);
  PatchPlan& plan = state.plan = {};
  bool has_first = false;
  for (const SessionRef& session : sessions) {
    const bool is_on = session->trace().state.is_running || &*session == starting;
    if (!is_on || session->following_calls() == 0) continue;
    plan.add(*session);
    has_first |= session->serial == state.first_serial;
  }
  if (state.patched_sessions == 0 && plan.count == 1) {
    state.first_serial = plan.sessions[0]->serial;
    state.pipeline = pipeline_of(*plan.sessions[0]);
    use_pipeline(state.pipeline);
    if (plan.has_budget) put_budget_in_front(state.pipeline.stubs);
  } else if (!has_first) {
    state.first_serial = 0;
    state.pipeline = generic_pipeline();
  }
  state.pipeline.stubs.has_libc_exits = plan.has_libc_exits;
  plan.first_serial = state.first_serial;
  plan.usual = &state.pipeline.stubs;
  // The fast paths take every exit for one of their session's own, so they close first.
  if (plan.count > 1) publish(false);
  state.patched_sessions = plan.count;
  long error = 0;
  // A function that rests now may have a tail jump.
  bool wants_sites = plan.wants_landings && plan.has_budget;
  state.modules.for_each([&](Module& module) {
    // One plan's failure is no reason to leave the other modules untraced.
    module.patch_error = ModulePatch(plan, module).patch_all();
    if (error == 0 && module.trampolines == nullptr) error = module.patch_error;
    wants_sites = wants_sites || (plan.wants_landings && traces_a_tail_jump(module));
  });
  const Stubs* site_stubs = state.site_stubs = wants_sites ? &state.pipeline.stubs : nullptr;
  if (plan.has_budget) {
    std::ranges::fill(known_sleds, 0);
    Unwinder::function_around = function_around;
  }
  state.modules.for_each([&](Module& module) {
    const long result = set_return_sites(module, site_stubs);
    if (error == 0) error = result;
  });
  if (plan_hooks != nullptr) plan_hooks->set_windows(sessions, site_stubs);
  return error;
}

// A plan's sleds lie in our own memory.
bool Controller::may_repatch() {
  bool may = CodeWriter::needs_no_file();
  state.modules.for_each([&](const Module& module) {
    if (module.trampolines == nullptr && !module.sleds.empty())
      may = may && !may_be_writable(module.image);
  });
  return may;
}

long Controller::repatch(const Budget& budget) {
  // Each thread's next event takes the generic path, and finds which of its calls have lost their
  // exits.
  if (!budget.is_in_spell()) publish(true);
  long error = 0;
  state.modules.for_each([&](Module& module) {
    error = std::min(error, ModulePatch(state.plan, module).patch_dropped(budget));
  });
  return error;
}

// Another session would not turn a site on again.
SiteCover Controller::set_return_site(uintptr_t address, SiteWish wish) {
  const bool is_on = wish != SiteWish::kOff;
  if (state.site_stubs == nullptr || (!is_on && state.plan.count != 1)) return SiteCover::kNone;
  state.modules.for_each(
      [&](const Module& module) { ftrace::set_return_site(module, address, is_on); });
  if (plan_hooks == nullptr || is_return_site_on(address)) return SiteCover::kLasting;
  return plan_hooks->resting.set_return_site(address, wish, *state.site_stubs);
}

Awaiting Controller::set_awaited(uintptr_t address, bool is_awaited) {
  return plan_hooks == nullptr ? Awaiting::kImpossible
                               : plan_hooks->resting.set_awaited(address, is_awaited, state.plan);
}

// `is_patched` says that the code matches the sessions, so that the fast paths may open.
void Controller::publish(bool is_patched) {
  FastChoice fast;
  for (const SessionRef& session : Sessions()) {
    if (is_patched && state.patched_sessions == 1 && session->serial == state.first_serial &&
        pipeline_of(*session).index == state.pipeline.index) {
      fast = {state.pipeline.index, session->slot, session->following_calls()};
    }
  }
  Registry().publish(fast);
}

void Controller::update() {
  const long error = patch(nullptr);
  publish(true);
  if (error == 0) return;
  for (const SessionRef& session : Sessions()) {
    if (!session->trace().state.is_running ||
        std::exchange(session->has_told_of_patch_failure, true)) {
      continue;
    }
    Notice(&session->console()) << "cannot patch a library's code (" << Cause{error}
                                << "), so it runs untraced";
  }
}

// The session ignores events until all of its sleds are on, so that it sees no entry without its
// exit.
long Controller::turn_on(Session& session) {
  TraceState& now = session.trace().state;
  if (now.is_running || session.is_closing) return 0;
  session.has_been_started = true;
  const long error = patch(&session);
  if (error != 0) {
    patch(nullptr);
  } else {
    const Registry registry;
    now.is_running = true;
    session.trace().reviews.due_at = 0;
    if (++now.run > 1) session.trace().fibers.began_late = true;
  }
  publish(true);
  return error;
}

void Controller::turn_on_or_complain(Session& session) {
  const long error = turn_on(session);
  if (error == 0 || std::exchange(session.has_told_of_patch_failure, true)) return;
  Notice notice(&session.console());
  describe_patch_failure(error, notice);
}

void Controller::turn_off(Session& session) {
  TraceState& now = session.trace().state;
  if (!now.is_running) return;
  settle_budget(*this, session);
  {
    const Registry registry;
    now.is_running = false;
    now.paused_at = session.trace().clock.ticks();
  }
  publish(false);
  update();
}

void Controller::set_handler(UserHandler handler) {
  state.handler = handler;
  state.is_handler_stopped = false;
  state.has_handler = handler.function != nullptr;
  if (Registry::has_sessions()) update();
}

void Controller::process_is_ending() {
  Registry().set_survivor(sys::tid());
  publish(true);
}

void Controller::warn_of_nothing_found(Session& session, bool is_final) {
  const Module* known = state.modules.known();
  bool may_load_libraries = host.is_foreign;
  // With --ftrace-module, the warning about an unmatched glob takes the place of the one about
  // sleds.
  bool has_sleds = !session.options().modules.empty();
  const bool knows_nothing = known == nullptr && !has_sleds;
  for (const Module* module = known; module != nullptr; module = module->next) {
    may_load_libraries |= module->may_load_libraries;
    has_sleds |= !module->sleds.empty();
  }
  // A forked child leaves these warnings to its parent.
  if (session.is_forked_copy || knows_nothing || (may_load_libraries && !is_final)) return;
  if (!std::exchange(session.has_told_of_no_sleds, true) && !has_sleds) {
    Notice(&session.console()) << Escaped{known->path}
                               << " has no sleds to patch: compile it with ftrace-cc or "
                               << "ftrace-c++, or with -fno-pie -pg -mfentry -mnop-mcount";
  }
  for (Message warning; session.trace().selection.next_unmatched(warning); warning.clear()) {
    if (has_sleds) Notice(&session.console()) << warning.view();
  }
}

// False if another thread is closing it already.
bool Controller::begin_closing(Session& session) {
  if (session.is_closing) return false;
  turn_off(session);
  warn_of_nothing_found(session, true);
  {
    const Registry registry;
    session.is_closing = true;
  }
  update();
  return true;
}

void Controller::remove(Session& session) {
  Registry().remove(session);
  state.observer();
}

// An attached session goes on only if its tool will come to detach from the child. The other
// threads of the child wait for this, because nothing is published yet.
void Controller::continue_in_child() {
  Registry().forget_threads();
  bool has_dropped = false;
  for (const SessionRef& session : Sessions(Sessions::kClosingToo)) {
    session->is_forked_copy = true;
    session->console().forget_posted();
    Message error;
    const bool goes_on = !session->is_closing &&
                         (session->origin() != Origin::kAttach ||
                          (keeps_attached_session != nullptr && keeps_attached_session(*session)));
    if (goes_on && session->begin_in_child(error)) continue;
    if (goes_on) {
      Notice(&session->console()) << error.view() << "; process " << sys::pid() << " runs untraced";
      session->console().flush();
    }
    session->is_closing = true;
    session->trace().state.is_running = false;
    session->close_files();
    Registry().remove(*session);
    has_dropped = true;
  }
  state.observer();
  if (has_dropped) patch(nullptr);
  publish(true);
}

bool Controller::is_locked() { return state.lock.is_held(); }
void Controller::set_handler_stopped(bool is_stopped) { state.is_handler_stopped = is_stopped; }
bool Controller::has_handler() { return state.has_handler; }
const Function* Controller::function_around(uintptr_t address) {
  return state.modules.function_around(in_own_function(address));
}
void Controller::link_module(ModuleLink& link) { state.modules.link(link); }
void Controller::unlink_module(ModuleLink& link) { state.modules.unlink(link); }
void Controller::set_observer(void (*observer)()) { state.observer = observer; }

void describe_patch_failure(long error, Text& text) {
  text << "cannot patch the program's code (" << Cause{error} << "), so it runs untraced";
}

void close_session(Session& session) {
  if (!Controller().begin_closing(session)) return;
  session.end({recording::Ending::kDetached});
  session.close_files();
  Controller().remove(session);
  // Until every thread has let go of it, the next session gets no resident traces. A thread that is
  // in the middle of an event needs only its next turn on a processor.
  constexpr int kPatienceMs = 50;
  if (!serialise_all_cores()) return;
  for (int waited = 0; !Registry().reclaim_traces() && waited < kPatienceMs; waited++) {
    sys::sleep_ms(1);
  }
}

void follow_fork() {
  if (!Registry::has_forked()) return;
  Controller controller;
  if (Registry::has_forked()) controller.continue_in_child();
}

void drop_failed_outputs(Session& session) {
  run_session_work([&] {
    if (session.following_calls() == 0 || session.origin() == Origin::kAttach) {
      close_session(session);
    } else {
      Controller().update();
    }
  });
}

}  // namespace ftrace
