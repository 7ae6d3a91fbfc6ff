#include "ftrace/session/module_patch.h"

#include "ftrace/session/budgeting.h"
#include "ftrace/session/pipelines.h"
#include "ftrace/session/plan_hooks.h"

namespace ftrace {

void PatchPlan::add(Session& session) {
  sessions[count++] = &session;
  has_budget |= session.options().budget != 0;
  // Under a hidden caller, nothing else shows that a call is over before the next one begins.
  wants_landings |= (session.following_calls() & AllOutputs::kHearingExits) != 0 ||
                    session.trace().awaits_results || session.trace().fibers.misses_calls;
  has_libc_exits |= session.trace().wants_library_exits || session.trace().traces_libc;
}

ModulePatch::ModulePatch(const PatchPlan& plan, Module& module)
    : plan_(plan),
      usual_(*plan.usual),
      module_(module),
      patcher_(module),
      generic_(generic_pipeline().stubs) {
  generic_.has_libc_exits = usual_.has_libc_exits;
  if (plan_.has_budget) make_generic_for_budget(generic_);
  library_ = plan_hooks != nullptr ? plan_hooks->library_stubs(usual_) : generic_;
  for (const bool is_plain : {false, true})
    with_values_[is_plain] = plan_.has_budget ? generic_ : stubs_with_values(generic_, is_plain);
}

long ModulePatch::patch_all() {
  for (size_t i = 0; i < module_.functions.size(); i++) patch_function(i);
  if (plan_.wants_landings && module_.trampolines != nullptr)
    plan_hooks->add_hidden_returns(module_, patcher_, library_);
  const size_t markers = patcher_.markers();
  plan_.count != 0 ? patcher_.turn_on(markers, usual_) : patcher_.turn_off(markers);
  return patcher_.commit();
}

long ModulePatch::patch_dropped(const Budget& budget) {
  for (const Gauge* gauge = budget.first(); gauge != nullptr; gauge = gauge->next) {
    if (gauge->entry.drops != 0 && gauge->function->module == &module_)
      patch_function(module_.index_of(*gauge->function));
  }
  return patcher_.commit();
}

long ModulePatch::patch_one(const Function& function) {
  patch_function(module_.index_of(function));
  return patcher_.commit();
}

void ModulePatch::patch_function(size_t index) {
  const Stubs* stubs = nullptr;
  bool wants_exits = false;
  bool is_resting = false;
  for (Session* session : std::span(plan_.sessions, plan_.count)) {
    const Probe& probe = session->trace().probes.of(*module_.functions[index]);
    const bool is_first = session->serial == plan_.first_serial;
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
  const bool is_planned = module_.trampolines != nullptr;
  if (stubs != nullptr) {
    patcher_.turn_on(index, *stubs);
  } else if (wants_exits) {
    patcher_.turn_on_exits(index, library_);
  } else if (plan_.has_budget && is_planned && module_.hooks[index].is_awaited) {
    patcher_.turn_on_exits(index, usual_);
  } else if (is_resting && is_planned) {
    patcher_.let_rest(index, usual_);
  } else if (plan_.wants_landings) {
    patcher_.turn_on_landings(index, usual_);
  } else {
    patcher_.turn_off(index);
  }
}

}  // namespace ftrace
