#include "tool/planner/windows.h"

#include <algorithm>

namespace ftrace::planner {
namespace {

// Where a short jump at this instruction can lead.
Range reach_of(const Instruction& instruction) {
  const Address end = instruction.address + kShortJumpBytes;
  return {end - std::min<Address>(end, 128), end + 128};
}

}  // namespace

void Windows::begin(Index unit, Licence licence) {
  unit_ = unit;
  licence_ = licence;
}

std::vector<Step> Windows::commit() {
  std::vector<Step> steps;
  for (const Change& change : changes_) {
    if (!change.before.has_moved)
      steps.push_back({change.index, states_[change.index].entrance, 0});
  }
  std::ranges::sort(steps, {}, &Step::at);
  for (const Edge hop : hops_)
    std::ranges::lower_bound(steps, hop.source, {}, &Step::at)->hop = hop.target;
  for (const Step& step : steps) states_[step.at] = kTaken;
  changes_.clear();
  markings_.clear();
  hops_.clear();
  return steps;
}

void Windows::undo_to(Progress progress) {
  for (; changes_.size() > progress.changes; changes_.pop_back())
    states_[changes_.back().index] = changes_.back().before;
  for (; markings_.size() > progress.markings; markings_.pop_back())
    apply({markings_.back().bytes, markings_.back().mark, !markings_.back().is_set});
  hops_.resize(progress.hops);
}

void Windows::change(Index index, State state) {
  changes_.push_back({index, states_[index]});
  states_[index] = state;
}

void Windows::set_moved(Index first, Index last) {
  for (Index i = first; i <= last; i++) {
    if (!states_[i].has_moved) change(i, kMoved);
  }
}

void Windows::apply(Marking marking) {
  for (Address at = marking.bytes.start; at < marking.bytes.end; at++)
    marking.is_set ? code_.mark(at, marking.mark) : code_.unmark(at, marking.mark);
}

// The mark must really change on each byte, because undo_to() just flips it back.
void Windows::set_mark(Range bytes, Mark mark, bool is_set) {
  apply(markings_.emplace_back(Marking{bytes, mark, is_set}));
}

bool Windows::is_own(Index index) const {
  return code_.piece_at(code_[index].address)->unit == unit_;
}

// Whether no byte is claimed, and each has these marks.
bool Windows::is_free(Range bytes, int marks) const {
  for (Address at = bytes.start; at < bytes.end; at++) {
    if (code_.has(at, kClaimed) || (marks != 0 && !code_.has(at, marks))) return false;
  }
  return true;
}

// The last instruction that has to move for that many bytes to be overwritten, or kNoIndex if they
// cannot be. Each piece starts with a leader, so a window never runs into the next.
Index Windows::last_under(Index first, Address bytes) const {
  const Address end = code_[first].address + bytes;
  for (Index i = first;; i++) {
    if (!can_move(i) || (i != first && is_leader(i))) return kNoIndex;
    if (code_[i].end() >= end) return i;
    if (code_[i].never_goes_on()) {
      for (Address at = code_[i].end(); at < end; at++) {
        if (!code_.has(at, kPadding)) return kNoIndex;
      }
      return i;
    }
    if (!code_.has(code_[i].end(), kStart)) return kNoIndex;
  }
}

// The earliest instruction from which a run to this one can start. It stops at one that has moved.
Index Windows::start_of_block(Index index, Address most_bytes) const {
  Index first = index;
  while (!is_leader(first) && !states_[first].has_moved && can_move(first - 1) &&
         code_[index].address - code_[first - 1].address <= most_bytes) {
    first--;
  }
  return first;
}

bool Windows::put_jump(Index index, Entrance entrance, Address bytes) {
  const Index last = last_under(index, bytes);
  if (last == kNoIndex) return false;
  const Progress before = progress();
  // A long jump further on in the same run is no longer needed.
  for (Index i = index + 1; i <= last; i++) {
    if (states_[i].entrance != Entrance::kLongJump) continue;
    change(i, kMoved);
    set_mark({code_[i].address, code_[i].address + kLongJumpBytes}, kClaimed, false);
  }
  const Range window = {code_[index].address, code_[index].address + bytes};
  if (!is_free(window)) {
    undo_to(before);
    return false;
  }
  claim(window);
  set_moved(index, last);
  change(index, {entrance, true, false});
  return true;
}

bool Windows::put_short_jump(Index index, Effort effort) {
  const Progress before = progress();
  if (!put_jump(index, Entrance::kShortJump, kShortJumpBytes)) return false;
  Address hop = hop_in_padding(index, effort);
  if (hop == 0 && effort != Effort::kFrugal) hop = hop_by_eviction(index);
  if (hop == 0) {
    undo_to(before);
    return false;
  }
  claim({hop, hop + kLongJumpBytes});
  hops_.push_back({hop, index});
  return true;
}

// Padding is used from its end, for the `ret` before it may yet need its start.
Address Windows::hop_in_padding(Index from, Effort effort) {
  Range reach = reach_of(code_[from]);
  const Piece& own = *code_.piece_at(code_[from].address);
  if (effort == Effort::kFrugal)
    reach = {std::max(reach.start, own.start), std::min(reach.end, own.end)};
  for (Address hop = reach.end - 1; hop > reach.start; hop--) {
    if (!is_free({hop, hop + kLongJumpBytes}, kPadding)) continue;
    if (licence_ != Licence::kAnyFrame && code_.piece_at(hop) != nullptr &&
        !code_.unwinds_alike(hop, from))
      continue;
    const Address spared = hop - (kLongJumpBytes - 1);
    if (licence_ != Licence::kOwnBytes || spared <= own.end || is_free({spared, hop}, kPadding))
      return hop;
  }
  return 0;
}

// A window that is there already costs no more jumps when it grows, so those are tried first.
Address Windows::hop_by_eviction(Index from) {
  const Range reach = reach_of(code_[from]);
  Index first = from;
  while (first > 0 && code_[first - 1].address + kLongJumpBytes >= reach.start) first--;
  Index limit = from;
  while (limit < code_.instructions.size() && code_[limit].address < reach.end) limit++;
  for (Index i = first; i < limit; i++) {
    if (states_[i].entrance != Entrance::kLongJump) continue;
    if (const Address hop = evict(i, from)) return hop;
  }
  // What follows the site is less likely to be in a loop than what leads up to it.
  for (Index i = limit; i-- > first;) {
    if (states_[i].entrance != Entrance::kNone) continue;
    if (const Address hop = evict(i, from)) return hop;
  }
  return 0;
}

// Makes room for a hop after the long jump at this instruction, and after any hops that follow it.
Address Windows::evict(Index index, Index from) {
  const Range reach = reach_of(code_[from]);
  const Address start = code_[index].address;
  const bool has_jump = states_[index].entrance == Entrance::kLongJump;
  Address hop = start + kLongJumpBytes;
  while (has_jump && hop < reach.end && code_.has(hop, kClaimed)) hop++;
  const Address free_from = has_jump ? hop : start;
  if (!code_.unwinds_alike(hop, from)) {
    if (licence_ != Licence::kAnyFrame) return 0;
    // The plan describes this place even while its windows are out, so no instruction may be there.
    while (hop < reach.end && code_.has(hop, kStart)) hop++;
  }
  const Range window = {free_from, hop + kLongJumpBytes};
  if (!reach.contains(hop) || !is_free(window) || code_.has(start, kPadding)) return 0;
  const Index last = last_under(index, window.end - start);
  if (last == kNoIndex) return 0;
  if (!is_own(index)) {
    const auto is_plain = [](const Instruction& each) { return each.kind == Instruction::kPlain; };
    if (licence_ == Licence::kOwnBytes || !std::all_of(&code_[index], &code_[last] + 1, is_plain))
      return 0;
  }
  if (code_.piece_at(start)->problem != nullptr) return 0;
  if (!has_jump) put_jump(index, Entrance::kLongJump, kLongJumpBytes);
  set_moved(index, last);
  return hop;
}

// The new call pushes the return address that the old one did, so the processor's return predictor
// stays right. The red zone must be dead.
bool Windows::put_call(Index index) {
  const Address start = code_[index].address;
  // The unit's own jumps would have to go through the new call too, and so through the sled of an
  // entry or of a system call's result.
  const auto has_own_jump = [&](Address target) {
    return std::ranges::any_of(code_.jumps_to(target),
                               [&](const Edge& jump) { return is_own(jump.source); });
  };
  const bool follows_marker = index > 0 && code_[index - 1].kind == Instruction::kBranchMarker;
  const Address entry = follows_marker ? code_[index - 1].address : start;
  if ((entry == code_.piece_at(start)->start || code_.has(start, kAfterSystemCall)) &&
      (has_own_jump(entry) || has_own_jump(start))) {
    return false;
  }
  Index call = index;
  for (; !code_[call].is_call(); call++) {
    if (code_[call].kind != Instruction::kPlain || !can_move(call)) return false;
    const Address next = code_[call].end();
    if (next - start >= kLongJumpBytes || !code_.has(next, kStart) || code_.has(next, kLeader))
      return false;
  }
  constexpr Address kLongestCall = 12;
  const Range window = {start, code_[call].end()};
  if (window.end - start < kLongJumpBytes || window.end - start > kLongestCall ||
      states_[call].has_moved || code_[call].must_stay || code_[call].uses_stack_pointer ||
      !is_free(window)) {
    return false;
  }
  claim(window);
  set_moved(index, call);
  change(index, {Entrance::kCall, true, false});
  return true;
}

bool Windows::catch_arrival(Index index, Effort effort) {
  if (states_[index].entrance != Entrance::kNone) return true;
  if (put_jump(index, Entrance::kLongJump, kLongJumpBytes)) return true;
  if (effort == Effort::kPlain) return false;
  return put_short_jump(index, effort) || (effort != Effort::kAllButCall && put_call(index)) ||
         (effort != Effort::kFrugal && put_jump_over_leaders(index));
}

// An instruction stops being a leader once every jump to it has moved. So a loop may start a byte
// after the entry.
bool Windows::put_jump_over_leaders(Index index) {
  const Progress before = progress();
  const Address start = code_[index].address;
  std::vector<Address> leaders;
  for (Address at = start + 1; at < start + kLongJumpBytes; at++) {
    if (!code_.has(at, kLeader)) continue;
    if (code_.has(at, kPinned | kAfterSystemCall) || !code_.has(at, kStart)) break;
    const Index leader = code_.index_at(at);
    if (states_[leader].entrance != Entrance::kNone || !code_[leader - 1].goes_on() ||
        code_.has(at - 1, kPadding))
      break;
    set_mark({at, at + 1}, kLeader, false);
    leaders.push_back(at);
  }
  const bool fits =
      !leaders.empty() &&
      (put_jump(index, Entrance::kLongJump, kLongJumpBytes) || put_short_jump(index)) &&
      std::ranges::all_of(leaders, [&](Address leader) {
        return move(code_.index_at(leader), Effort::kPlain) && move_jumps_to(leader);
      });
  if (!fits) undo_to(before);
  return fits;
}

bool Windows::move(Index index, Effort effort, int depth) {
  if (states_[index].has_moved) return true;
  const Instruction& instruction = code_[index];
  const bool only_seems_to =
      instruction.kind == Instruction::kSystemCall || instruction.kind == Instruction::kCall;
  if (!can_move(index) && (!only_seems_to || instruction.must_stay)) return false;
  // Moving a few more bytes is quicker than a jump back and another one out.
  constexpr Address kLongestJoin = 32;
  const Index first = start_of_block(index, kLongestJoin);
  bool fits = states_[first].has_moved;
  Index start = fits ? first : index + 1;
  while (!fits && start > first) fits = put_jump(--start, Entrance::kLongJump, kLongJumpBytes);
  if (!fits && effort == Effort::kPlain) return false;
  if (!fits) start = index + 1;
  while (!fits && start > first) fits = put_short_jump(--start);
  if (!fits) return move_ways_in(first, index, depth);
  set_moved(start, index);
  return true;
}

// Leaves the bytes of a block as they are, and moves each instruction that leads to it.
bool Windows::move_ways_in(Index head, Index index, int depth) {
  constexpr int kDeepest = 4;
  constexpr size_t kMostTries = 256;
  const Address address = code_[head].address;
  if (depth == 0) tries_left_ = kMostTries;
  if (depth == kDeepest || tries_left_ == 0 || !is_leader(head) || code_.has(address, kPinned))
    return false;
  tries_left_--;
  const Progress before = progress();
  set_moved(head, index);
  const bool is_fallen_into = !code_[head - 1].never_goes_on() && !code_.has(address - 1, kPadding);
  const bool fits =
      (!is_fallen_into || (can_move(head - 1) && move(head - 1, Effort::kAll, depth + 1))) &&
      move_jumps_to(address, depth + 1);
  if (!fits) undo_to(before);
  return fits;
}

bool Windows::move_jumps_to(Address target, int depth) {
  const Progress before = progress();
  const bool fits = std::ranges::all_of(code_.jumps_to(target), [&](Edge jump) {
    code_.spend(1);
    return is_own(jump.source) && move(jump.source, Effort::kAll, depth);
  });
  if (!fits) undo_to(before);
  return fits;
}

}  // namespace ftrace::planner
