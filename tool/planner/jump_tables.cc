#include "tool/planner/jump_tables.h"

#include <algorithm>
#include <set>

namespace ftrace::planner {
namespace {

// The entry for a case that cannot happen may point just past a piece.
bool may_be_case(const Code& code, uint64_t target) {
  if (code.has(target, kStart)) return true;
  if (!code.contains(target - 1)) return false;
  const Piece* before = code.piece_at(target - 1);
  const Piece* piece = code.piece_at(target);
  return (before != nullptr && before->end == target) ||
         (piece != nullptr && piece->first == piece->limit);
}

// Calls `visit(entry, target)` for each entry that may be one.
template <typename Entry, typename Visit>
void read_table(const Code& code, uint64_t table, Visit visit) {
  const uint64_t base = std::is_signed_v<Entry> ? table : 0;
  const std::string_view bytes = code.module().bytes_from(table);
  for (size_t at = 0; at + sizeof(Entry) <= bytes.size(); at += sizeof(Entry)) {
    code.spend(1);
    const uint64_t target = base + load<Entry>(&bytes[at]);
    if (!may_be_case(code, target) || !visit(table + at, static_cast<Address>(target))) return;
  }
}

// A table of functions has no entry that leads inside one. With a biased index, though, its address
// may lie in another function's table.
bool is_table_of_labels(const Code& code, const Piece& user, uint64_t table, uint64_t end) {
  constexpr uint64_t kMostTried = 256 * sizeof(uint64_t);
  bool has_label = false;
  read_table<uint64_t>(code, table, [&](uint64_t entry, Address target) {
    if (entry >= std::min(end, table + kMostTried) || code.has(target, kCalled)) return false;
    const Piece* piece = code.has(target, kStart) ? code.piece_at(target) : nullptr;
    if (piece == nullptr || piece->start == target) return true;
    has_label = piece == &user || !piece->starts_as_function || !user.starts_as_function;
    return !has_label;
  });
  return has_label;
}

class TableSearch {
 public:
  explicit TableSearch(Code& code) : code_(code) {}

  void run() {
    for (Index i = 0; i < code_.instructions.size(); i++) {
      const Instruction& instruction = code_[i];
      if (instruction.operand == Instruction::kRelativeAddress ||
          (instruction.operand == Instruction::kDisplacement &&
           code_.module().has_fixed_addresses() &&
           instruction.target >= code_.module().loaded().front().p_vaddr)) {
        uses_.push_back({instruction.target, i});
      }
    }
    std::ranges::stable_sort(uses_, {}, &Edge::target);
    for (auto use = uses_.begin(); use != uses_.end();) {
      const Address table = use->target;
      const auto next = std::find_if(use, uses_.end(), [&](Edge e) { return e.target != table; });
      mark_offset_table(code_, table);
      const auto user = std::find_if(use, next, [&](Edge edge) {
        return code_.piece_at(code_[edge.source].address)->has_indirect_jump;
      });
      if (user != next) add_cases(*user, next != uses_.end() ? next->target : UINT32_MAX);
      use = next;
    }
  }

 private:
  // Here a table ends at the next address that is named, as it nearly always does. This only tells
  // which function a piece belongs to.
  void add_cases(Edge use, Address end) {
    const Piece& piece = *code_.piece_at(code_[use.source].address);
    const auto add = [&](uint64_t entry, Address target) {
      if (entry >= end) return false;
      if (target == piece.end || !code_.has(target, kStart)) return true;
      if (!piece.contains(target) && code_.has(target, kCalled)) return true;
      code_.pin(target, kCase);
      if (!piece.contains(target)) code_.links.push_back({target, use.source});
      return true;
    };
    if (code_[use.source].operand == Instruction::kRelativeAddress)
      read_table<int32_t>(code_, use.target, add);
    if (code_.module().has_fixed_addresses() && is_table_of_labels(code_, piece, use.target, end))
      read_table<uint64_t>(code_, use.target, add);
  }

  Code& code_;
  std::vector<Edge> uses_;
};

// Finds the instructions that may have given a register its value.
class RegisterFollower {
 public:
  RegisterFollower(const Code& code, size_t& budget) : code_(code), budget_(budget) {}

  JumpKind read(Index jump) {
    const Effect effect = effect_at(jump);
    if (effect.source == kNoRegister) return kind_of_load(jump, effect);
    if (!follow_target(jump, effect.source, 0)) return JumpKind::kUnknown;
    if (has_switch_ && has_pointer_) return JumpKind::kEither;
    return has_switch_ ? JumpKind::kSwitch : JumpKind::kPointer;
  }

 private:
  static constexpr int kDeepest = 8;

  struct Writers {
    std::vector<Index> found;
    bool is_whole = true;       // No path comes from the entry, a call or an unknown place.
    bool passes_label = false;  // Some path comes from an indirect jump.
    bool is_known = true;       // The budget was enough.
  };

  Effect effect_at(Index index) const { return effect_of(code_.bytes_of(code_[index])); }

  Writers writers_before(Index start, Register number) {
    // rbx, rsp, rbp and r12 to r15.
    constexpr uint16_t kKeptByCalls = 0xf038;
    Writers writers;
    std::set<Index> seen;
    std::vector<Index> pending;
    const auto add_predecessors = [&](Index index) {
      const Address at = code_[index].address;
      const bool follows = index > 0 && code_[index - 1].end() == at;
      if (!code_.has(at, kLeader)) {
        if (follows && !code_[index - 1].never_goes_on()) pending.push_back(index - 1);
        return;
      }
      if (code_.piece_at(at)->start == at && code_.piece_at(at)->is_function) {
        writers.is_whole = false;
        return;
      }
      if (code_.has(at, kAddressTaken | kCase | kLandingPad)) writers.is_whole = false;
      if (code_.has(at, kCase)) writers.passes_label = true;
      if (follows && !code_[index - 1].never_goes_on() && code_.piece_at(at)->start != at)
        pending.push_back(index - 1);
      code_.spend(code_.jumps_to(at).size());
      for (const Edge jump : code_.jumps_to(at)) pending.push_back(jump.source);
    };
    add_predecessors(start);
    while (!pending.empty()) {
      if (budget_ == 0) return {{}, false, false, false};
      budget_--;
      const Index index = pending.back();
      pending.pop_back();
      if (!seen.insert(index).second) continue;
      if (code_[index].is_call() && (kKeptByCalls >> number & 1) == 0) {
        writers.is_whole = false;
      } else if (code_[index].kind == Instruction::kPlain && effect_at(index).writes(number)) {
        writers.found.push_back(index);
      } else {
        add_predecessors(index);
      }
    }
    return writers;
  }

  JumpKind kind_of_load(Index index, const Effect& effect) const {
    const bool is_switch = code_.module().has_fixed_addresses() && effect.scale == 8 &&
                           effect.base == kNoRegister && starts_with_own_case(code_[index]);
    return is_switch ? JumpKind::kSwitch : JumpKind::kPointer;
  }

  bool starts_with_own_case(const Instruction& load) const {
    const uint64_t first = code_.module().read<uint64_t>(load.target).value_or(0);
    return code_.has(first, kCase) &&
           code_.piece_at(first)->unit == code_.piece_at(load.address)->unit;
  }

  bool follow_target(Index user, Register number, int depth) {
    const Writers writers = writers_before(user, number);
    if (!writers.is_known || depth == kDeepest) return false;
    has_pointer_ |= !writers.is_whole;
    has_switch_ |= writers.passes_label;
    return std::ranges::all_of(writers.found, [&](Index writer) {
      return !followed_.insert(writer).second || follow_writer(writer, number, depth + 1);
    });
  }

  bool follow_writer(Index writer, Register number, int depth) {
    const Effect effect = effect_at(writer);
    switch (effect.kind) {
      case Effect::kLoadPointer:
        (kind_of_load(writer, effect) == JumpKind::kSwitch ? has_switch_ : has_pointer_) = true;
        return true;
      case Effect::kChoice:
        if (!follow_target(writer, number, depth)) return false;
        [[fallthrough]];
      case Effect::kCopy:
        if (effect.source != kNoRegister) return follow_target(writer, effect.source, depth);
        [[fallthrough]];
      case Effect::kAddress:
      case Effect::kConstant:
      case Effect::kUnmangle:
        has_pointer_ = true;
        return true;
      case Effect::kSum:
        has_switch_ = true;
        return is_table_sum(writer, effect.base, effect.source) ||
               is_table_sum(writer, effect.source, effect.base);
      default:
        return false;
    }
  }

  // Whether `offset` was loaded from the very table whose address is in `table`.
  bool is_table_sum(Index sum, Register offset, Register table) {
    const Writers writers = writers_before(sum, offset);
    if (!writers.is_whole || writers.found.empty()) return false;
    return std::ranges::all_of(writers.found, [&](Index writer) {
      const Effect load = effect_at(writer);
      if (load.kind == Effect::kExtend) return is_extended_entry(sum, writer, load, table);
      if (load.kind != Effect::kLoadOffset) return false;
      // The index may have turned out to be a constant.
      if (code_[writer].is_relative())
        return is_entry_of(code_[writer].target, address_in(sum, table));
      if (load.constant != 0) return false;
      if (load.base == table && load.scale == 4 && is_kept(writer, sum, table))
        return !is_computed(writer, table);
      return is_same_table(writer, load, address_in(sum, table));
    });
  }

  bool is_entry_of(Address entry, Address table) const {
    const std::optional<int32_t> offset = code_.module().read<int32_t>(entry);
    return table != 0 && offset && code_.has(int64_t{table} + *offset, kPinned);
  }

  // GCC at -O0 loads the entry, extends it, and then makes the table's address again.
  bool is_extended_entry(Index sum, Index extend, const Effect& effect, Register table) {
    const Writers writers = writers_before(extend, effect.source);
    if (!writers.is_whole || writers.found.size() != 1) return false;
    const Effect load = effect_at(writers.found[0]);
    return load.kind == Effect::kLoadOffset && load.constant == 0 &&
           is_same_table(writers.found[0], load, address_in(sum, table));
  }

  bool is_same_table(Index index, const Effect& load, Address table) {
    return table != 0 && (address_in(index, load.base) == table ||
                          (load.scale == 1 && address_in(index, load.index) == table));
  }

  // Whether the register holds at `to` what it held at `from`, in one straight run.
  bool is_kept(Index from, Index to, Register number) const {
    constexpr Index kLongestRun = 64;
    if (to - from > kLongestRun) return false;
    for (Index i = from; i < to; i++) {
      if (!code_[i].goes_on() || effect_at(i).writes(number)) return false;
    }
    return true;
  }

  // Whether the block makes the register's value by arithmetic. Every table whose address is merely
  // named or loaded has been marked.
  bool is_computed(Index user, Register number) const {
    constexpr Index kLongestRun = 16;
    for (Index i = user; user - i < kLongestRun && !code_.has(code_[i].address, kLeader);) {
      const Effect effect = effect_at(--i);
      if (effect.writes(number))
        return effect.kind == Effect::kOther || effect.kind == Effect::kSum;
    }
    return false;
  }

  // The fixed address that the register holds, or 0.
  Address address_in(Index user, Register number) {
    if (number == kNoRegister) return 0;
    Address address = 0;
    for (const Index writer : writers_before(user, number).found) {
      if (effect_at(writer).kind != Effect::kAddress) return 0;
      if (address != 0 && address != code_[writer].target) return 0;
      address = code_[writer].target;
    }
    return address;
  }

  const Code& code_;
  size_t& budget_;
  std::set<Index> followed_;
  bool has_switch_ = false;
  bool has_pointer_ = false;
};

}  // namespace

void mark_offset_table(Code& code, uint64_t table) {
  read_table<int32_t>(code, table, [&](uint64_t, Address target) {
    // What lies past a piece never runs.
    if (code.has(target, kStart)) code.pin(target);
    return true;
  });
}

bool is_through_got(const Code& code, const Instruction& jump) {
  const auto holds_slot = [&](std::string_view name) {
    const Section* got = code.module().section(name);
    return got != nullptr && jump.target - got->header.sh_addr < got->bytes.size();
  };
  return jump.is_relative() && (holds_slot(".got") || holds_slot(".got.plt"));
}

void mark_jump_tables(Code& code) { TableSearch(code).run(); }

JumpKind read_indirect_jump(const Code& code, Index jump, size_t& budget) {
  return RegisterFollower(code, budget).read(jump);
}

}  // namespace ftrace::planner
