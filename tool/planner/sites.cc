#include "tool/planner/sites.h"

#include <sys/syscall.h>

#include <algorithm>
#include <set>

#include "ftrace/abi/plan.h"
#include "tool/planner/jump_tables.h"

namespace ftrace::planner {
namespace {

constexpr Reason kLeavesOddly = "jumps to other code that may depend on its state";
constexpr auto kAnyCall = static_cast<uint32_t>(plan::Sled::kAnyCall);

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// Whether control can leave the piece, other than by a call.
bool has_way_out(const Code& code, const Piece& piece) {
  return piece.problem != nullptr ||
         std::ranges::any_of(code.instructions_of(piece), [&](const Instruction& instruction) {
           return instruction.is_direct_jump() ? !piece.contains(instruction.target)
                                               : instruction.never_goes_on();
         });
}

// Whether the piece is the C library's system call for cancellation points, and is only ever
// called. It cannot be patched, so the sleds go around the calls. It takes the flag's address, the
// number and then the six arguments.
bool is_system_call_function(const Code& code, const Piece* piece) {
  // Each argument moves to its place, the flag's address is saved, and then: syscall; ret.
  constexpr std::string_view kBody =
      "\x49\x89\xfb\x48\x89\xf0\x48\x89\xd7\x48\x89\xce\x4c\x89\xc2\x4d\x89\xca"
      "\x4c\x8b\x44\x24\x08\x4c\x8b\x4c\x24\x10\x4c\x89\x5c\x24\x08\x0f\x05\xc3";
  constexpr Address kLongest = 64;
  if (piece == nullptr || piece->problem == nullptr || piece->end - piece->start > kLongest)
    return false;
  const std::string_view bytes =
      head(code.module().bytes_from(piece->start), piece->end - piece->start);
  return bytes.find(kBody) != std::string_view::npos && code.has(piece->start, kCalled) &&
         code.jumps_to(piece->start).empty();
}

// The sites that a unit must have.
class SiteSearch {
 public:
  SiteSearch(Code& code, Unit& unit, const std::vector<bool>& dead_ends, size_t& budget)
      : code_(code),
        unit_(unit),
        main_(code.pieces[unit.pieces[0]]),
        dead_ends_(dead_ends),
        budget_(budget) {}

  void run() {
    unit_.no_entry = main_.problem;
    find_entry();
    for (const Index index : unit_.pieces) {
      const Piece& piece = code_.pieces[index];
      if (is_system_call_function(code_, &piece)) continue;
      if (piece.problem != nullptr) {
        unit_.missed_system_calls += std::ranges::count(
            code_.instructions_of(piece), Instruction::kSystemCall, &Instruction::kind);
        continue;
      }
      if (piece.is_called_inside) refuse_exits("is also called in its middle");
      for (Index i = piece.first; i < piece.limit; i++) add_instruction(piece, i);
      add_end(piece);
    }
    if (main_.returns_flags && has_site(Site::kReturn))
      refuse_exits("returns a result in the flags");
    if (!unread_frames_.empty()) {
      for (const Index index : unit_.pieces) {
        make_opaque(code_.pieces[index]);
        make_named_code_opaque(code_.pieces[index]);
      }
    }
    drop_unsafe_system_calls();
  }

 private:
  bool any_piece(bool Piece::*fact) const {
    return std::ranges::any_of(unit_.pieces, [&](Index i) { return code_.pieces[i].*fact; });
  }
  bool has_site(Site::Kind kind) const {
    return std::ranges::find(unit_.sites, kind, &Site::kind) != unit_.sites.end();
  }
  bool has_cases() const {
    return std::ranges::any_of(unit_.pieces, [&](Index index) {
      const auto body = code_.instructions_of(code_.pieces[index]);
      code_.spend(body.size());
      return std::ranges::any_of(body, [&](auto& each) { return code_.has(each.address, kCase); });
    });
  }
  bool is_own(const Piece* piece) const { return piece != nullptr && piece->unit == main_.unit; }
  void refuse_exits(Reason reason) {
    if (unit_.no_exits == nullptr) unit_.no_exits = reason;
  }

  void find_entry() {
    if (!unit_.is_function || unit_.no_entry != nullptr) return;
    const bool has_marker = code_[main_.first].kind == Instruction::kBranchMarker;
    const Index entry = main_.first + (has_marker && main_.first + 1 < main_.limit ? 1 : 0);
    entry_ = code_[entry].address;
    if (code_.flags_before(entry) == Liveness::kLive) {
      unit_.no_entry = "takes an argument in the flags";
    } else if (main_.has_indirect_jump && code_.has(entry_, kCase)) {
      unit_.no_entry = "has a switch that leads to its first instruction";
    }
    code_.mark(entry_, kLeader | kPinned);
    unit_.sites.push_back({entry, Site::kEntry});
  }

  void add_instruction(const Piece& piece, Index index) {
    const Instruction& instruction = code_[index];
    if (instruction.is_direct_jump()) {
      add_jump(piece, index);
    } else if (instruction.kind == Instruction::kIndirectJump) {
      add_indirect_jump(index);
    } else if (instruction.kind == Instruction::kReturn) {
      if (!instruction.is_frameless)
        refuse_exits("returns where its unwind information has a frame");
      unit_.sites.push_back({index, Site::kReturn});
    } else if (instruction.kind == Instruction::kSystemCall) {
      add_system_call(piece, index);
    } else if (instruction.kind == Instruction::kCall && index + 1 < piece.limit &&
               is_system_call_function(code_, code_.piece_at(instruction.target))) {
      unit_.sites.push_back({index, Site::kSystemCall, kAnyCall});
    }
  }

  void add_jump(const Piece& piece, Index index) {
    const Instruction& jump = code_[index];
    if (entry_ != 0 && (jump.target == entry_ || jump.target == main_.start)) {
      unit_.sites.push_back({index, Site::kLoop});
      return;
    }
    if (piece.contains(jump.target)) return;
    const Piece* to = code_.piece_at(jump.target);
    if (is_own(to)) return;
    // A branch that cannot be taken may lead to the end of one of the function's pieces.
    const Piece* before = code_.piece_at(jump.target - 1);
    const bool is_to_end = is_own(before) && before->end == jump.target;
    if (is_to_end && (!jump.is_frameless || to == nullptr || !to->is_function)) return;
    if (jump.is_frameless && may_leave_to(jump.target)) {
      unit_.sites.push_back({index, Site::kTail});
    } else if (to == nullptr || !dead_ends_[to - code_.pieces.data()]) {
      refuse_exits(kLeavesOddly);
    }
  }

  // Whether a sled may stand before a jump there.
  bool may_leave_to(Address target) const {
    const Piece* to = code_.piece_at(target);
    const Index index = code_.has(target, kStart) ? code_.index_at(target) : kNoIndex;
    const Liveness flags = index != kNoIndex ? code_.flags_before(index) : Liveness::kUnknown;
    if (to != nullptr && to->is_function && to->start == target) return flags != Liveness::kLive;
    if (index == kNoIndex) return code_.has(target, kCalled) || code_.slot_of_stub(target) != 0;
    return flags == Liveness::kDead && code_[index].is_frameless && !uses_red_zone_;
  }

  void add_indirect_jump(Index index) {
    const Instruction& jump = code_[index];
    const bool is_to_function = is_through_got(code_, jump);
    JumpKind kind = read_indirect_jump(code_, index, budget_);
    // A label's address in a register is where any arithmetic on labels starts.
    if (loads_label_ && !is_to_function) kind = JumpKind::kUnknown;
    if (kind == JumpKind::kUnknown) unread_frames_.insert(code_.unwind_row_at(jump.address).cfa);
    if (!jump.is_frameless || kind == JumpKind::kSwitch) return;

    constexpr size_t kMostTestedPieces = 16;
    // A switch's target may have been kept in the red zone.
    const bool is_tail = is_to_function || (kind == JumpKind::kPointer && !has_labels_ &&
                                            !(uses_red_zone_ && has_cases()));
    const bool can_be_tested =
        !jump.uses_stack_pointer && !uses_red_zone_ && unit_.pieces.size() <= kMostTestedPieces;
    if (jump.uses_red_zone || (!is_tail && !can_be_tested))
      refuse_exits("has an indirect jump that may or may not leave it");
    unit_.sites.push_back({index, is_tail ? Site::kTail : Site::kMaybeTail});
  }

  // A jump that could not be read may lead anywhere, except into the middle of a prologue or an
  // epilogue, where the frame has another size.
  void make_opaque(Piece& piece) {
    piece.is_opaque = true;
    uint32_t before = 0;
    for (Index i = piece.first; i < piece.limit; i++) {
      const uint32_t cfa = code_.unwind_row_at(code_[i].address).cfa;
      if (std::exchange(before, cfa) == cfa || i == piece.first || !code_[i - 1].goes_on() ||
          code_[i - 1].kind == Instruction::kNop || unread_frames_.contains(cfa)) {
        code_.pin(code_[i].address);
      }
    }
  }

  // The jump may be computed from the address of other code that has the same frame.
  void make_named_code_opaque(const Piece& piece) {
    for (const Instruction& each : code_.instructions_of(piece)) {
      Address named = code_.module().has_fixed_addresses() ? each.constant : 0;
      if (each.operand == Instruction::kRelativeAddress) named = each.target;
      Piece* other = code_.has(named, kStart) ? code_.piece_at(named) : nullptr;
      if (other == nullptr || is_own(other) ||
          !unread_frames_.contains(code_.unwind_row_at(named).cfa))
        continue;
      code_.spend(other->limit - other->first);
      make_opaque(*other);
    }
  }

  // A compiler may end a piece with no jump or `ret`, if its end cannot be reached. Hand-written
  // functions run on into the next.
  void add_end(const Piece& piece) {
    Index last = piece.limit - 1;
    while (last > piece.first && code_[last].kind == Instruction::kNop &&
           !code_.has(code_[last].address, kLeader)) {
      last--;
    }
    if (!code_[last].goes_on() || !code_[piece.limit - 1].is_frameless) return;
    const Piece* next = &piece + 1;
    const bool has_next = next != code_.pieces.data() + code_.pieces.size() &&
                          (next->start == piece.end || code_.is_padding({piece.end, next->start}));
    if (has_next && is_own(next) && next != &main_) return;
    if (has_next && next != &main_ && may_leave_to(next->start)) {
      unit_.sites.push_back({piece.limit - 1, Site::kFallsOut, next->start});
    } else if (!has_next || next->starts_as_function) {
      refuse_exits("runs on past its end");
    }
  }

  uint32_t system_call_number(const Piece& piece, Index index) const {
    constexpr int kLongestRun = 32;
    Register wanted = kRax;
    for (int step = 0; step < kLongestRun && index > piece.first; step++) {
      if (code_.has(code_[index].address, kLeader)) break;
      const Effect effect = effect_of(code_.bytes_of(code_[--index]));
      if (!effect.writes(wanted)) continue;
      if (effect.kind == Effect::kConstant && effect.constant >= 0) return effect.constant;
      if (effect.kind != Effect::kCopy || effect.source == kNoRegister) break;
      wanted = effect.source;
    }
    return kAnyCall;
  }

  void add_system_call(const Piece& piece, Index index) {
    const uint32_t number = system_call_number(piece, index);
    if (number == SYS_rt_sigreturn) return;
    const bool is_last = index + 1 == piece.limit;
    if (!is_last || number == SYS_exit || number == SYS_exit_group) {
      unit_.sites.push_back({index, Site::kSystemCall, number, is_last});
    } else {
      unit_.missed_system_calls++;
    }
  }

  // A thread that frees its own stack and then exits has nowhere to run a sled.
  void drop_unsafe_system_calls() {
    const auto is_call = [](uint32_t number) {
      return
          [=](const Site& site) { return site.kind == Site::kSystemCall && site.detail == number; };
    };
    if (std::ranges::none_of(unit_.sites, is_call(SYS_munmap)) ||
        std::ranges::none_of(unit_.sites, is_call(SYS_exit))) {
      return;
    }
    unit_.missed_system_calls +=
        std::erase_if(unit_.sites, [](const Site& site) { return site.kind == Site::kSystemCall; });
  }

  Code& code_;
  Unit& unit_;
  const Piece& main_;
  const std::vector<bool>& dead_ends_;
  size_t& budget_;
  const bool uses_red_zone_ = any_piece(&Piece::uses_red_zone);
  const bool has_labels_ = any_piece(&Piece::has_labels);
  const bool loads_label_ = any_piece(&Piece::loads_label);
  Address entry_ = 0;
  std::set<uint32_t> unread_frames_;  // The CFA at each jump that could not be read.
};

// The sites that make a trace more exact where they fit.
class ArrivalSearch {
 public:
  ArrivalSearch(Code& code, std::vector<Unit>& units) : code_(code), units_(units) {
    for (const Unit& unit : units) {
      may_leave_unseen_.push_back(unit.no_exits != nullptr ||
                                  std::ranges::any_of(unit.sites, [](const Site& site) {
                                    return site.is_exit() && site.kind != Site::kReturn;
                                  }));
    }
  }

  void run() {
    for (const Piece& piece : code_.pieces) {
      Unit& unit = units_[piece.unit];
      if (!unit.is_function || unit.no_entry != nullptr || piece.uses_red_zone) continue;
      for (Index i = piece.first; i < piece.limit; i++) {
        if (code_.has(code_[i].address, kLandingPad)) {
          add(piece, {i, Site::kLanding});
        } else if (i > piece.first && code_[i - 1].is_call()) {
          add_after_call(piece, i);
        }
      }
    }
  }

 private:
  std::string_view import_at(Address slot) const {
    const Relocation* relocation = code_.relocation_at(slot);
    return relocation != nullptr ? relocation->symbol : "";
  }

  void add_after_call(const Piece& piece, Index index) {
    const Instruction& call = code_[index - 1];
    const bool is_direct = call.kind == Instruction::kCall;
    const Piece* callee = is_direct ? code_.piece_at(call.target) : nullptr;
    std::string_view name = callee != nullptr ? callee->name : "";
    if (callee == nullptr && (is_direct || call.is_relative()))
      name = import_at(is_direct ? code_.slot_of_stub(call.target) : call.target);

    if (is_among(name, {"setjmp", "_setjmp", "__sigsetjmp", "getcontext", "swapcontext"}))
      return add(piece, {index, Site::kLanding});
    if (is_among(name,
                 {"__stack_chk_fail", "__assert_fail", "abort", "exit", "_exit", "__cxa_throw",
                  "__cxa_rethrow", "_Unwind_Resume", "__tls_get_addr", "__errno_location"}) ||
        (callee != nullptr && !may_leave_unseen_[callee->unit]) ||
        code_[index].kind == Instruction::kBranchMarker) {
      return;
    }
    add(piece, {index, Site::kReturnSite, callee != nullptr ? call.target : 0});
  }

  // Other ways to the same place run the sled too. That does no harm, unless it slows a loop.
  void add(const Piece& piece, Site site) {
    if (code_[site.at].kind == Instruction::kBranchMarker && ++site.at == piece.limit) return;
    const Address address = code_[site.at].address;
    if (address == code_.pieces[units_[piece.unit].pieces[0]].start) return;
    if (code_.has(address, kAddressTaken | kCase | kCalled)) return;
    const std::span<const Edge> jumps = code_.jumps_to(address);
    const auto is_loop = [&](Edge jump) {
      return jump.source >= site.at && jump.source < piece.limit;
    };
    const Liveness flags = code_.flags_before(site.at);
    if (std::ranges::any_of(jumps, is_loop) || flags == Liveness::kLive ||
        (flags == Liveness::kUnknown && !jumps.empty())) {
      return;
    }
    code_.pin(address);
    units_[piece.unit].sites.push_back(site);
  }

  Code& code_;
  std::vector<Unit>& units_;
  std::vector<bool> may_leave_unseen_;
};

}  // namespace

void find_sites(Code& code, std::vector<Unit>& units) {
  std::vector<bool> dead_ends;
  dead_ends.reserve(code.pieces.size());
  for (const Piece& piece : code.pieces) dead_ends.push_back(!has_way_out(code, piece));
  size_t budget = 2 * code.instructions.size() + 4096;
  for (Unit& unit : units) SiteSearch(code, unit, dead_ends, budget).run();
  ArrivalSearch(code, units).run();
  for (Unit& unit : units) {
    std::ranges::sort(unit.sites, {},
                      [](const Site& site) { return std::pair(site.at, site.kind); });
  }
}

}  // namespace ftrace::planner
