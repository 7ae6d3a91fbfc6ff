// Under a budget, a traced call that jumps away may end in a function whose sleds are off. So its
// return site is turned on when it jumps. A plan may lack that site, and then the exits of the
// jump's target are turned on. Either goes off again once it is found to be hot.

#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/session/budgeting.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {

// A memory tester that overwrites it only makes some addresses unknown.
[[gnu::section(".bss.anonymous")]] constinit uintptr_t known_sleds[2048];

namespace {

void forget_jumps() { jump_epoch += uintptr_t{1} << 48; }

// Returns whether the exits of the jump's target have had to be turned on.
bool bring_end_in_sight(Controller& controller, uintptr_t site, uintptr_t target) {
  const sys::OptionalWork work;
  AwaitedSites::add(site, kAnyTarget);
  const SiteCover cover =
      work ? controller.set_return_site(site, SiteWish::kOn) : SiteCover::kLasting;
  const Awaiting awaiting = cover == SiteCover::kNone
                                ? controller.set_awaited(target & ~Frame::kRelayed, true)
                                : Awaiting::kAsBefore;
  if (awaiting == Awaiting::kImpossible) controller.set_return_site(site, SiteWish::kOnAtAnyCost);
  const uintptr_t key = cover == SiteCover::kLasting ? site : key_of_jump(site, target);
  known_slot(key) = key;
  return awaiting == Awaiting::kPatched;
}

// Returns whether it has seen them all.
template <typename Visit>
bool for_each_jump(Session& session, Visit visit) {
  bool has_seen_all = true;
  for (ThreadTrace* each = session.first_thread(); each != nullptr; each = each->next) {
    has_seen_all &= for_near_calls(each->stack().top(), kFarCalls, [&](const Frame& call) {
      if (call.tail_target != 0) visit(call.return_address, call.tail_target);
    });
  }
  return has_seen_all;
}

// A thread notes its jump before it asks whether the site is on, and one that turns a site off
// looks at the jumps afterwards. So one of the two sees the need.
void turn_site_off(Controller& controller, Session& session, uintptr_t site) {
  // The calls of a fiber that has stopped cannot be looked at.
  if (session.trace().fibers.has_had_any() && AwaitedSites::may_have(site)) return;
  controller.set_return_site(site, SiteWish::kOff);
  forget_jumps();
  const bool has_seen_all = for_each_jump(session, [&](uintptr_t each, uintptr_t target) {
    if (each == site && !is_end_in_sight(site, target))
      bring_end_in_sight(controller, site, target);
  });
  if (!has_seen_all) bring_end_in_sight(controller, site, kAnyTarget);
}

}  // namespace

void keep_ends_in_sight(Controller& controller, Session& session) {
  if (plan_hooks == nullptr) return;
  forget_jumps();
  for_each_jump(session, [&](uintptr_t site, uintptr_t target) {
    if (!is_end_in_sight(site, target)) bring_end_in_sight(controller, site, target);
  });
}

// The event is a pass that was chosen at random, so it is likely to be at a hot sled.
void ThreadTrace::turn_hot_sled_off(const Event& pass) {
  const uintptr_t from = pass.at.registers->return_address();
  uintptr_t site = in_own_function(from);
  if (site == from) site = is_return_site_on(from - kSledBytes) ? from - kSledBytes : 0;
  if (uintptr_t known = site; site != 0 && known_slot(site).compare_exchange_strong(known, 0))
    return;
  const uintptr_t sled = pass.at.registers->sled_return();
  const Function* awaited =
      site == 0 && in_own_function(sled) != sled ? Controller::function_around(sled) : nullptr;
  if (site == 0 && (awaited == nullptr || !awaited->module->hook_of(*awaited).is_awaited)) return;
  run_session_work([&] {
    Controller controller;
    const sys::OptionalWork work;
    if (!work || !CodeWriter::needs_no_file()) return;
    if (site != 0) return turn_site_off(controller, session_, site);
    controller.set_awaited(awaited->address, false);
    keep_ends_in_sight(controller, session_);
  });
}

void ThreadTrace::see_to_jump() {
  const Frame& top = *stack().top();
  if (top.tail_target == 0 || is_end_in_sight(top.return_address, top.tail_target)) return;
  run_session_work([&] {
    Controller controller;
    Gauge* payer = gauge_of(session_.trace(), top);
    // The call pays for two patches, and for the passes between them.
    if (bring_end_in_sight(controller, top.return_address, top.tail_target) && payer != nullptr)
      payer->slow_ticks += meter_.longest_ticks / 2;
  });
}

}  // namespace ftrace
