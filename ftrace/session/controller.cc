#include "ftrace/session/controller.h"

#include "ftrace/base/host.h"
#include "ftrace/calls/unwinder.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/module_list.h"
#include "ftrace/patch/patcher.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/session/budgeting.h"
#include "ftrace/session/pipelines.h"
#include "ftrace/session/plan_hooks.h"
#include "ftrace/syscalls/functions.h"

namespace ftrace {
namespace {

// The sessions whose functions are to be patched.
struct PatchPlan {
  void add(Session& session) {
    sessions[count++] = &session;
    has_budget |= session.options().budget != 0;
    // Under a hidden caller, nothing else shows that a call is over before the next one begins.
    wants_landings |= (session.following_calls() & AllOutputs::kHearingExits) != 0 ||
                      session.trace().awaits_results || session.trace().fibers.misses_calls;
    has_libc_exits |= session.trace().wants_library_exits || session.trace().traces_libc;
  }

  Session* sessions[kMaxTraces];
  size_t count;
  bool wants_landings;  // A landing then counts even in a function that is filtered out.
  bool has_libc_exits;
  bool has_budget;
};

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

// Makes one module's sleds suit the PatchPlan.
class ModulePatch {
 public:
  explicit ModulePatch(Module& module) : module_(module), patcher_(module) {
    generic_.has_libc_exits = usual_.has_libc_exits;
    if (plan_.has_budget) make_generic_for_budget(generic_);
    library_ = plan_hooks != nullptr ? plan_hooks->library_stubs(usual_) : generic_;
    for (const bool is_plain : {false, true})
      with_values_[is_plain] = plan_.has_budget ? generic_ : stubs_with_values(generic_, is_plain);
  }

  // These two return 0 or the error.
  long patch_all() {
    for (size_t i = 0; i < module_.functions.size(); i++) patch_function(i);
    if (plan_.wants_landings && module_.trampolines != nullptr)
      plan_hooks->add_hidden_returns(module_, patcher_, library_);
    const size_t markers = patcher_.markers();
    plan_.count != 0 ? patcher_.turn_on(markers, usual_) : patcher_.turn_off(markers);
    return patcher_.commit();
  }

  long patch_dropped(const Budget& budget) {
    for (const Gauge* gauge = budget.first(); gauge != nullptr; gauge = gauge->next) {
      if (gauge->entry.drops != 0 && gauge->function->module == &module_)
        patch_function(gauge->function->id - module_.functions.front()->id);
    }
    return patcher_.commit();
  }

 private:
  void patch_function(size_t index);

  const PatchPlan& plan_ = state.plan;
  const Stubs& usual_ = state.pipeline.stubs;
  Module& module_;
  Patcher patcher_;
  Stubs generic_ = generic_pipeline().stubs;
  Stubs library_;
  Stubs with_values_[2];  // By whether the function is plain but for its values.
};

void ModulePatch::patch_function(size_t index) {
  const Stubs* stubs = nullptr;
  bool wants_exits = false;
  bool is_resting = false;
  for (Session* session : std::span(plan_.sessions, plan_.count)) {
    const Probe& probe = session->trace().probes.of(*module_.functions[index]);
    const bool is_first = session->serial == state.first_serial;
    wants_exits |= probe.is_in_library && session->trace().wants_library_exits;
    if (probe.gauge != nullptr && probe.gauge->is_off) {
      is_resting = true;
      continue;
    }
    if (probe.is_plain() && is_first) stubs = probe.is_library_call ? &library_ : &usual_;
    if (probe.values != nullptr && stubs == nullptr)
      stubs = &with_values_[probe.is_plain_but_for_values() && !probe.is_library_call && is_first];
    if (probe.is_traced && stubs == nullptr) stubs = &generic_;
  }
  if (stubs != nullptr) {
    patcher_.turn_on(index, *stubs);
  } else if (wants_exits) {
    patcher_.turn_on_exits(index, library_);
  } else if (is_resting && module_.trampolines != nullptr) {
    // It may end a call that has jumped to it, and whose return site did not fit in the plan.
    patcher_.turn_on_returns(index, usual_);
  } else if (plan_.wants_landings) {
    patcher_.turn_on_landings(index, usual_);
  } else {
    patcher_.turn_off(index);
  }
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
  // The fast paths take every exit for one of their session's own, so they close first.
  if (plan.count > 1) publish(false);
  state.patched_sessions = plan.count;
  long error = 0;
  // A function that rests now may have a tail jump.
  bool wants_sites = plan.wants_landings && plan.has_budget;
  state.modules.for_each([&](Module& module) {
    // One plan's failure is no reason to leave the other modules untraced.
    module.patch_error = ModulePatch(module).patch_all();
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

// A program that has made its own code writable would find it read-only after our patch. A plan's
// sleds lie in our own memory.
bool Controller::may_repatch() {
  bool may = CodeWriter::needs_no_file();
  state.modules.for_each([&](const Module& module) {
    if (module.trampolines == nullptr && !module.sleds.empty())
      may = may && !may_have_writable_code(module.image);
  });
  return may;
}

long Controller::repatch(const Budget& budget) {
  // Each thread's next event takes the generic path, and finds which of its calls have lost their
  // exits.
  if (!budget.is_in_spell()) publish(true);
  long error = 0;
  state.modules.for_each(
      [&](Module& module) { error = std::min(error, ModulePatch(module).patch_dropped(budget)); });
  return error;
}

// Another session would not turn a site on again.
void Controller::set_return_site(uintptr_t address, bool is_on) {
  if (state.site_stubs == nullptr || (!is_on && state.plan.count != 1)) return;
  if (plan_hooks != nullptr)
    plan_hooks->set_return_site(address, is_on ? state.site_stubs : nullptr);
  state.modules.for_each(
      [&](const Module& module) { ftrace::set_return_site(module, address, is_on); });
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
