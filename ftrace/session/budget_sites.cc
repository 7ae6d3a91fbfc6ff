// Under a budget, the return sites that are passed most often are off until a call needs one.

#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/session/budgeting.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {

// A memory tester that overwrites it only makes some addresses unknown.
[[gnu::section(".bss.anonymous")]] constinit uintptr_t known_sleds[2048];

// A thread notes its jump before it asks whether the site is on, and one that turns a site off
// looks at the jumps afterwards. So one of the two sees the need.
void ThreadTrace::set_site(uintptr_t site, bool is_on) {
  run_session_work([&] {
    Controller controller;
    const sys::OptionalWork work;
    if (!is_on) {
      // The calls of a fiber that has stopped cannot be looked at.
      if (session_.trace().fibers.has_had_any() && AwaitedSites::may_have(site)) return;
      if (work && CodeWriter::needs_no_file()) controller.set_return_site(site, false);
      for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
        const bool has_seen_all =
            for_near_calls(each->stack().top(), kFarCalls, [&](const Frame& call) {
              is_on |= call.tail_target != 0 && call.return_address == site;
            });
        is_on |= !has_seen_all;
      }
      if (!is_on) return;
    }
    AwaitedSites::add(site, kAnyTarget);
    if (work) controller.set_return_site(site, true);
    known_slot(site) = site;
  });
}

// Most of the passes through a hot return site end no call, so it is turned off until one has to.
void ThreadTrace::tend_sites(const Event& event) {
  if (event.kind == EventKind::kNone && meter_.takes_look() &&
      !session_.trace().budget.is_in_spell()) {
    const uintptr_t from = event.at.registers->return_address();
    uintptr_t site = in_own_function(from);
    if (site == from) site = is_return_site_on(from - kSledBytes) ? from - kSledBytes : 0;
    if (uintptr_t known = site; site != 0 && !known_slot(site).compare_exchange_strong(known, 0))
      set_site(site, false);
  }
  const Frame& top = *stack().top();
  // Whatever it has jumped to may be resting by the time that it returns.
  if (top.tail_target != 0 && !is_known_to_be_on(top.return_address))
    set_site(top.return_address, true);
}

}  // namespace ftrace
