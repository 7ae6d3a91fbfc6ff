// Which fiber a thread has switched to. Nothing says where a stack ends or when a fiber has died,
// so the event is weighed against the calls of each fiber that lies a little above it.

#include <algorithm>
#include <optional>
#include <utility>

#include "ftrace/arch/code.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/system.h"
#include "ftrace/calls/call_stack.h"
#include "ftrace/calls/parked_calls.h"
#include "ftrace/calls/unwinder.h"
#include "ftrace/program/module.h"

namespace ftrace {
namespace {

using State = Fiber::State;

constexpr uintptr_t kSmallFrame = 256;

// How badly an event fits a fiber's calls: how many granules below them it is. One of these is
// added unless it has come straight from the innermost call.
using Misfit = uint32_t;
constexpr Misfit kSkipsCalls = 1U << 28;
constexpr Misfit kIsLikelyDead = 2 * kSkipsCalls;  // It may skip calls as well.
constexpr Misfit kOnlySeems = 4 * kSkipsCalls;
constexpr Misfit kNothingShows = 5 * kSkipsCalls;
constexpr Misfit kNoFit = UINT32_MAX;

// Only the page that the thread is running in is sure to be there.
uintptr_t end_of_page(uintptr_t stack_pointer) {
  return round_up(arch::return_slot(stack_pointer) + 1, arch::kPageBytes);
}

// Where the stack first has a return address into the function, from a call's own on. It is `end`
// or more if there is none below that.
uintptr_t find_return(const Function& function, uintptr_t stack_pointer, uintptr_t end) {
  uintptr_t at = arch::return_slot(stack_pointer);
  while (at < end && !function.made_call(load<uintptr_t>(at))) at += sizeof at;
  return at;
}

// False if the stack is no longer the one that the calls were made on: its memory may have been
// freed, or given to another fiber. Unless `is_thorough`, it makes one system call at most. For an
// event that is not current, such as the place that a signal interrupted, there is no other
// evidence. So it makes a second one for the outermost call, which a new fiber overwrites first.
bool are_in_place(Frames calls, const Position& at, bool is_thorough) {
  const uintptr_t readable = at.is_current ? arch::return_slot(at.stack_pointer) : 0;
  for (size_t i = calls.size(); i-- > 0;) {
    const uintptr_t slot = calls[i].return_slot();
    if ((slot ^ readable) < arch::kPageBytes) {
      if (load<uintptr_t>(slot) != calls[i].return_address) return false;
    } else if (i + 1 != calls.size() && !is_thorough && (at.is_current || i != 0)) {
      if (at.is_current) break;
    } else if (!sys::may_hold(slot, calls[i].return_address)) {
      return false;
    }
  }
  return true;
}

// It gives nothing if the tables run out before they reach the call's function or the stack's end.
// `may_be_first` is for an entry from a place at which fibers have begun.
std::optional<Link> unwind_to(const Fiber& fiber, const Frame& call, Unwinder unwinder, Walk walk,
                              bool may_be_first, bool misses_recursions) {
  constexpr size_t kShortWalk = 16;
  const uintptr_t root_slot = arch::return_slot(fiber.root);
  std::optional<Link> so_far;
  for (size_t frames = 0; frames < kShortWalk || walk == Walk::kWhole; frames++) {
    const bool has_moved = unwinder.step();
    if (unwinder.has_ended()) return Link::kDisproved;
    const bool is_in_function = call.function->made_call(unwinder.return_address);
    if (!has_moved) return is_in_function && frames != 0 ? so_far.value_or(Link::kLikely) : so_far;
    const uintptr_t next = unwinder.slot;
    if (next == call.return_slot()) {
      // Two fibers that have had one stack may each have a call there, made through a pointer.
      const Function* other = Unwinder::function_around != nullptr && call.tail_target == 0
                                  ? Unwinder::function_around(unwinder.return_address - 1)
                                  : nullptr;
      if (other != nullptr && other->symbol_hash != call.function->symbol_hash && !may_be_first)
        return Link::kDisproved;
      // Other code in the call's place is a piece of its function, or else what starts a new fiber.
      const bool may_be_heir = may_be_first && !is_in_function && call.tail_target == 0;
      return may_be_heir ? Link::kNone : Link::kProven;
    }
    if (next > call.return_slot()) {
      // The call is over. But an exception may have come to one of its callers, seen or hidden,
      // unless the stack ends short of the outermost.
      if (next == root_slot) return Link::kNone;
      if (next > root_slot)
        return fiber.state == State::kRunning && !may_be_first ? Link::kNone : Link::kDisproved;
      so_far = Link::kNone;
    } else if (is_in_function && !misses_recursions) {
      return Link::kDisproved;
    }
  }
  return so_far;
}

// A signal may find a new fiber just before its first call, under the one call that the last fiber
// has left. So there must be a sign that this call has got past its entry sled.
bool is_under_way(const Frame& call, const Position& at) {
  if (at.instruction == 0) return false;
  const uintptr_t code = in_own_function(at.instruction);
  const auto is_past_entry = [&](uintptr_t address) {
    return address - call.function->address > arch::kEntrySledEnd;
  };
  if (call.function->made_call(code)) return is_past_entry(code);
  if (at.stack_pointer == call.stack_pointer) return false;
  // A stub's frames have old return addresses in their gaps, but the sled's own is at their top.
  if (at.instruction == Position::kInRuntime)
    return sys::is_readable(call.stack_pointer) &&
           is_past_entry(in_own_function(load<uintptr_t>(call.stack_pointer)));
  return !sys::is_readable(arch::return_slot(at.stack_pointer)) ||
         may_be_calling(call, at.stack_pointer);
}

}  // namespace

Link ParkedCalls::link_to(const Fiber& fiber, const Frame& call, const Position& at,
                          uintptr_t return_address, Walk walk) const {
  const bool may_be_indirect = walk != Walk::kDirect;
  const uintptr_t pointer = at.stack_pointer;
  // A stub's stack pointer is at the address that it will return to.
  const uintptr_t own_slot =
      return_address != 0 || at.is_return ? arch::return_slot(pointer) : pointer;
  const bool may_be_first = may_be_indirect && return_address != 0 && is_start(return_address);
  if (at.is_current) return_address = in_own_function(load<uintptr_t>(own_slot));
  const bool is_direct = call.function->made_call(return_address);
  if (!is_direct && !may_be_indirect) return Link::kNone;
  const auto link =
      unwind_to(fiber, call, {*call.function, at, own_slot}, walk, may_be_first, misses_recursions);
  if (link && !(began_late && link == Link::kLikely)) return *link;
  if (!is_direct) return Link::kNone;
  const uintptr_t gap = call.stack_pointer - pointer;
  if (!began_late || std::min(call.stack_pointer, fiber.lowest) < pointer + kGranule)
    return Link::kLikely;
  // Another fiber, which has no record, may be running the same function. Its own return address is
  // then close above the event, and is probably equal to this call's.
  if (gap >= kReach) return Link::kNone;
  const uintptr_t end = at.is_current ? std::min(end_of_page(pointer), pointer + kSmallFrame) : 0;
  for (uintptr_t slot = arch::return_slot(pointer) + sizeof slot; slot < end; slot += sizeof slot) {
    if (load<uintptr_t>(slot) == call.return_address) return Link::kNone;
  }
  return Link::kLikely;
}

// The tables end at the kernel's frame, which names the stack that it lies on.
const ucontext_t* context_above(const Function& entered, const Position& at) {
  Unwinder unwinder(entered, at, arch::return_slot(at.stack_pointer));
  while (unwinder.step()) continue;
  const auto* context = reinterpret_cast<const ucontext_t*>(unwinder.slot + sizeof(uintptr_t));
  if (unwinder.image == nullptr || unwinder.has_ended() || !unwinder.reaches(address_of(context)) ||
      !unwinder.reaches(address_of(context + 1))) {
    return nullptr;
  }
  const StackRange stack = range_of(context->uc_stack);
  const bool is_there = arch::is_pushed_context(*context) && stack.holds(at.stack_pointer) &&
                        stack.holds(address_of(context + 1));
  return is_there ? context : nullptr;
}

bool seems_to_come_from(const Frame& call, const Position& at, const Frame* rival) {
  if (!at.is_current) return false;
  const uintptr_t pointer = at.stack_pointer;
  const uintptr_t end = std::min(end_of_page(pointer), call.stack_pointer);
  const uintptr_t found = find_return(*call.function, pointer, end);
  return found < end &&
         (rival == nullptr || find_return(*rival->function, pointer, found) >= found);
}

bool seems_to_come_straight_from(Frame call, const Position& at) {
  call.stack_pointer = std::min(call.stack_pointer, at.stack_pointer + kSmallFrame);
  return seems_to_come_from(call, at);
}

bool may_be_calling(const Frame& outermost, uintptr_t stack_pointer) {
  const uintptr_t slot = outermost.return_slot();
  const bool is_readable = slot < end_of_page(stack_pointer) ||
                           (slot - stack_pointer < kGranule && sys::is_readable(slot));
  return outermost.function->code_bytes == 0 || outermost.tail_target != 0 || !is_readable ||
         find_return(*outermost.function, stack_pointer, outermost.stack_pointer) <
             outermost.stack_pointer;
}

namespace {

struct Search : ParkedCalls::Arrival {
  // Whether frames that have no sleds may reach from the calls down to the event.
  bool may_be_hidden_under(const Fiber& other, Frames its, uintptr_t gap) const {
    if (return_address == its.front().return_address) return false;
    if (gap < Frame::kNearBytes || other.state == State::kHandler) return true;
    if (return_address != 0 && parked.is_start(return_address)) return false;
    if (other.lowest < at.stack_pointer + kGranule) return true;
    if (return_address == 0 || !at.is_current) return false;
    return parked.sees_all_calls() && gap < ParkedCalls::kReach;
  }

  // Whether a return address that a scan of the stack finds can be trusted. Just below a call, it
  // may be a leftover of a dead fiber that lay above a new one. But a trace that began late may
  // have taken any call for a fiber's first.
  bool may_trust_stack(Frames live) const {
    return live.back().stack_pointer - at.stack_pointer >= kGranule ||
           (parked.began_late && live.size() > 1 && return_address != live[0].return_address);
  }

  // How badly the event fits these calls, or kNoFit if that is worse than `worst`. Sets
  // `lacks_link` if neither the event's own return address nor the unwind tables lead to the calls.
  [[gnu::noinline]] Misfit misfit_of(const Fiber& other, Frames its, Misfit worst, bool is_thorough,
                                     bool& lacks_link) {
    const uintptr_t pointer = at.stack_pointer;
    const bool is_entry = return_address != 0;
    // A call that has switched stacks by a tail jump returns unseen, or at a return site.
    const uintptr_t returned = its.back().tail_target != 0 ? its.back().stack_pointer : 0;
    const bool is_return_site = returned == pointer && !is_entry;
    if (at.return_site != 0 && !(is_return_site && its.back().may_return_at(at.return_site)))
      return kNoFit;
    if (is_return_site && its.front().stack_pointer == pointer) return 0;
    // Or the code that it jumped to is still running, and with a filter there may be no other call.
    const uintptr_t least = std::max(pointer + (is_entry ? 1 : 0),
                                     its.front().stack_pointer != returned ? returned + 1 : 0);
    size_t live = its.size();
    while (live != 0 && its[live - 1].stack_pointer < least) live--;
    if (live == 0 || (live == 1 && !at.is_current && !is_under_way(its[0], at))) return kNoFit;

    const Frame& inner = its[live - 1];
    const uintptr_t gap = std::max(its.back().stack_pointer, pointer) - pointer;
    Misfit its_misfit = gap / kGranule;
    const Link link = inner.stack_pointer == pointer || is_return_site
                          ? Link::kProven
                          : parked.link_to(other, inner, at, return_address, Walk::kDirect);
    if (link == Link::kDisproved) return kNoFit;
    has_one_out_of_reach |= link == Link::kNone && inner.return_slot() > reached;
    if (link != Link::kNone) {
      // Calls seldom end unseen between a switch and the next entry.
      const bool skips_calls =
          is_entry && live != its.size() && its[live].stack_pointer != returned;
      if (skips_calls) its_misfit += kSkipsCalls;
    } else if (inner.return_slot() <= reached) {
      its_misfit = kOnlySeems;
    } else if (is_entry && worst >= kOnlySeems && may_trust_stack(its.first(live)) &&
               seems_to_come_from(inner, at, rival)) {
      its_misfit += kOnlySeems;
    } else if (may_be_hidden_under(other, its, gap)) {
      its_misfit += kNothingShows;
    } else {
      return kNoFit;
    }
    if (its_misfit > worst || !are_in_place(its.first(live), at, is_thorough)) return kNoFit;
    const bool is_successor =
        its_misfit >= kNothingShows && live == 1 && is_entry && !may_be_calling(inner, pointer);
    if (is_successor) return kNoFit;
    // The walk through hidden frames is slow, so it comes last.
    if (its_misfit >= kOnlySeems) {
      const Link far_link = parked.link_to(other, inner, at, return_address, Walk::kWhole);
      if (far_link == Link::kDisproved) return kNoFit;
      if (far_link == Link::kProven) its_misfit = kOnlySeems;
      lacks_link = far_link == Link::kNone;
    }
    return its_misfit;
  }

  // Of those that fit equally well, the fiber that began last is the likeliest to be alive.
  [[gnu::noinline]] void consider(Fiber& record, bool has_company) {
    const bool is_handler = record.state == State::kHandler;
    Fiber& other = is_handler ? *record.interrupted : record;
    const State state = other.state;
    const bool runs_elsewhere = state == State::kRunning && other.owner != &owner;
    const bool is_older = fiber != nullptr && other.serial <= fiber->serial;
    if ((state != State::kParked && !runs_elsewhere) || other.run != run || record.root >= limit ||
        (is_older && misfit == 0)) {
      return;
    }
    const size_t count = std::atomic_ref(other.count).load(std::memory_order_acquire);
    const Frames all =
        runs_elsewhere ? other.owner->peek_fiber(other.root) : Frames(other.calls, count);
    const Frames own = other.own_part(all);
    if (is_handler && !other.signal_stack.holds(at.stack_pointer)) return;
    const Frames its = is_handler ? all.subspan(own.size()) : own;
    Misfit worst = misfit - (is_older ? 1 : 0);
    // A fiber that is probably dead needs stronger evidence. An event that is not current, such as
    // the place that a signal interrupted, gives too little.
    const Misfit handicap = other.is_overlaid && !has_seen_copying ? kIsLikelyDead : 0;
    if (worst < handicap || (other.is_overlaid && !at.is_current)) return;
    if (handicap != 0) worst = std::min(worst - handicap, kIsLikelyDead - 1);
    bool lacks_link = false;
    const Misfit its_misfit =
        its.empty() ? kNoFit : misfit_of(record, its, worst, has_company, lacks_link);
    has_met_change |= other.state != state;
    if (its_misfit == kNoFit) return;
    const bool is_far_and_unsure = its_misfit > kSkipsCalls && its_misfit % kSkipsCalls != 0;
    // A fiber that may be running on another thread also needs stronger evidence.
    const bool may_be_running =
        runs_elsewhere && (its_misfit >= kNothingShows || !parked.sees_all_calls());
    if (is_far_and_unsure && (other.is_overlaid || may_be_running)) return;
    if (reached != 0 && lacks_link) return;
    // The running fiber fits too, and began later. Suppose that its stack is as large as this
    // fiber's is known to be. If it then reaches this fiber's root, it has taken over this fiber's
    // memory.
    if (likely != nullptr && other.serial < likely->serial &&
        its.back().stack_pointer != at.stack_pointer &&
        record.root - record.lowest > likely->root - record.root) {
      has_passed_one_over = true;
      return;
    }
    fiber = &other;
    found_by = &record;
    calls = all;
    misfit = its_misfit + handicap;
    is_unproven = lacks_link;
  }

  const ParkedCalls& parked;
  CallStack& owner;
  uint32_t run;
  bool has_seen_copying;
  Misfit misfit;      // The best so far. It starts as the worst that is acceptable.
  uintptr_t reached;  // If it is not 0, the unwind tables lead from the event up to this slot.
  bool has_one_out_of_reach = false;
  bool has_met_change = false;
  bool has_passed_one_over = false;
  bool is_unproven = false;
  Fiber* fiber = nullptr;
  Fiber* found_by = nullptr;
  Frames calls = {};
};

}  // namespace

Fiber* ParkedCalls::resume(Arrival& arrival, CallStack& owner, uint32_t run) {
  auto& [at, return_address, limit, rival, must_be_direct, likely, entered, is_guess] = arrival;
  limit = std::min(limit, new_top_above(at.stack_pointer));
  // What a dead fiber has left may lie just above a new stack, or within a large frame.
  const bool is_first_call = return_address != 0 && is_start(return_address);
  Misfit worst = kNoFit - 1;
  if ((rival != nullptr || is_first_call) && !(misses_calls && at.is_current))
    worst = kNothingShows - 1;
  if (must_be_direct) worst = kOnlySeems - 1;
  if (likely != nullptr || (is_first_call && sees_all_calls())) worst = kSkipsCalls - 1;
  uintptr_t reached = 0;
  uintptr_t last_return = 0;
  bool may_miss_one = false;
  if (entered != nullptr) {
    is_guess = false;
    if (worst < kSkipsCalls) return nullptr;
    Unwinder unwinder(*entered, at, arch::return_slot(at.stack_pointer));
    for (reached = unwinder.slot; reached < limit && unwinder.step();) reached = unwinder.slot;
    last_return = unwinder.return_address;
    // A trace that began late lacks callers as it is.
    may_miss_one = !unwinder.has_ended() && !is_start(last_return) && !began_late;
    worst = kOnlySeems;
  }
  // The thread that ran the fiber may park it just as we look.
  for (int tries = 3; tries > 0; tries--) {
    Search search = {arrival, *this, owner, run, has_seen_copying_, worst, reached};
    uintptr_t end = std::min(limit, std::max(at.stack_pointer + kReach, reached) + deepest_);
    for_each_list(at.stack_pointer, end, [&](Fiber& first) {
      for (Fiber* fiber = &first; fiber != nullptr; fiber = fiber->next) {
        search.consider(*fiber, first.next != nullptr);
      }
      // Fibers that have had the same stack in turn may begin a little apart.
      if (search.misfit == 0) end = std::min(end, search.found_by->root + kGranule);
    });
    if (search.has_met_change && search.misfit != 0 && tries > 1) continue;
    is_guess = search.has_passed_one_over || (may_miss_one && search.has_one_out_of_reach);
    // The tables end where a fiber begins, if that is in another module.
    if (search.fiber == nullptr && may_miss_one && !is_guess) note_start(last_return);
    if (search.fiber == nullptr) break;
    const bool has_other_home =
        is_first_call || search.found_by != search.fiber ||
        (rival != nullptr && return_address != 0 && search.misfit >= kNothingShows);
    is_guess = (has_other_home && at.is_current && search.is_unproven) ||
               (search.misfit >= kNothingShows && search.found_by->may_end_above(at.stack_pointer));
    if (search.misfit == kIsLikelyDead) has_seen_copying_ = true;
    if (has_seen_copying_ && twin_of(*search.fiber) != nullptr) is_guess = true;
    Fiber* taken = take(*search.fiber, search.calls, owner);
    if (taken == nullptr) continue;
    search.found_by->interrupted = taken;
    return taken;
  }
  return nullptr;
}

}  // namespace ftrace
