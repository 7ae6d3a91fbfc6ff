#include "tool/planner/leaders.h"

#include <algorithm>
#include <bit>

#include "ftrace/abi/services.h"
#include "tool/planner/jump_tables.h"

namespace ftrace::planner {
namespace {

constexpr Reason kHoldsData = "has data among its instructions";

class LeaderSearch {
 public:
  explicit LeaderSearch(Code& code) : code_(code), module_(code.module()) {}

  void run(std::span<const Symbol> symbols) {
    add_symbols(symbols);
    add_symbols(module_.dynamic_symbols());
    for (const uint64_t start :
         {module_.header().e_entry, module_.dynamic(DT_INIT), module_.dynamic(DT_FINI)}) {
      add_pointer(start);
    }
    for (const Address pad : code_.landing_pads) add_target(pad, kLandingPad);
    for (const Relocation& relocation : code_.relocations) {
      add_pointer(relocation.value);
      add_possible_table(relocation.value);
    }
    for (Piece& piece : code_.pieces) {
      code_.pin(piece.start);
      for (Index i = piece.first; i < piece.limit; i++) add_instruction(piece, i);
    }
    for (const Range gap : code_.gaps()) {
      if (!code_.is_padding(gap)) add_unknown_code(gap);
    }
    if (module_.has_fixed_addresses()) add_data();
    mark_jump_tables(code_);
    add_markers();
    add_probes();
    add_restartable_sequences();
    for (Piece& piece : code_.pieces) {
      keep_cancellation_point(piece);
      // Data among the instructions may have put the decoder out of step.
      const bool is_doubtful = !add_blocks(piece) || piece.problem != nullptr;
      if (is_doubtful && piece.first != piece.limit) add_unknown_code(piece);
    }
  }

 private:
  void add_symbols(std::span<const Symbol> symbols) {
    for (const Symbol& symbol : symbols) {
      const uint64_t address = symbol.entry.st_value;
      const int type = symbol.type();
      if (!symbol.is_defined() || type == STT_TLS || type == STT_SECTION || type == STT_FILE)
        continue;
      add_target(address);
      Piece* piece = code_.piece_at(address);
      if (piece == nullptr) continue;
      if (type == STT_OBJECT && symbol.entry.st_size != 0) piece->problem = kHoldsData;
      if (symbol.is_function() && address == piece->start && piece->name.empty())
        piece->name = symbol.name;
    }
  }

  // A number that may be the address of an instruction, or may be anything else.
  Piece* add_possible_pointer(uint64_t address) {
    if (!code_.contains(address)) return nullptr;
    Piece* piece = code_.piece_at(address);
    if (piece != nullptr && !code_.has(address, kStart) && address != piece->start) return nullptr;
    code_.pin(address, kAddressTaken);
    if (piece == nullptr || address == piece->start) return nullptr;
    piece->has_labels = true;
    return piece;
  }

  void add_possible_table(uint64_t address) {
    if (address != 0 && address <= UINT32_MAX && address >= module_.loaded().front().p_vaddr)
      mark_offset_table(code_, address);
  }

  // Whether the address that this `lea` makes is soon used to reach memory.
  bool is_used_as_data(const Piece& piece, Index lea) const {
    constexpr Index kLongestRun = 8;
    const auto number =
        static_cast<Register>(std::countr_zero(effect_of(code_.bytes_of(code_[lea])).written));
    for (Index i = lea + 1;
         i < std::min(piece.limit, lea + kLongestRun) && code_[i].kind == Instruction::kPlain;
         i++) {
      const std::string_view bytes = code_.bytes_of(code_[i]);
      const Effect effect = effect_of(bytes);
      const bool is_lea = bytes[(bytes[0] & 0xf0) == 0x40 ? 1 : 0] == '\x8d';
      if (!is_lea && effect.kind != Effect::kSum &&
          (effect.base == number || effect.index == number))
        return true;
      if (effect.writes(number)) break;
    }
    return false;
  }

  // Returns the piece, if the address is a label inside one.
  Piece* add_pointer(uint64_t address) {
    if (address == 0 || !code_.contains(address)) return nullptr;
    if (!code_.has(address, kStart) && code_.index_at(address) != kNoIndex)
      code_.piece_at(address)->problem = kHoldsData;
    return add_possible_pointer(address);
  }

  void add_instruction(Piece& piece, Index index) {
    const Instruction& instruction = code_[index];
    const Address target = instruction.target;
    if (instruction.is_direct_jump()) {
      code_.mark(target, kLeader);
      check_target(target);
    } else if (instruction.kind == Instruction::kCall) {
      add_call(piece, index);
    } else if (instruction.operand == Instruction::kRelativeAddress) {
      if (Piece* labelled = add_pointer(target)) {
        labelled->loads_label = true;
        if (is_used_as_data(piece, index)) labelled->problem = kHoldsData;
      }
    } else if (instruction.operand == Instruction::kRelativeMemory) {
      add_read(target);
    }
    if (module_.has_fixed_addresses()) {
      if (instruction.operand == Instruction::kDisplacement) {
        add_possible_pointer(target);
        if (piece.contains(target)) piece.problem = kHoldsData;
      }
      add_possible_table(instruction.constant);
      if (add_possible_pointer(instruction.constant) == &piece) piece.loads_label = true;
    }
    if (instruction.kind == Instruction::kSystemCall)
      code_.mark(instruction.end(), kLeader | kAfterSystemCall);
    // A signal's handler may go on after a trap.
    if (instruction.is_call() || instruction.kind == Instruction::kTrap)
      code_.pin(instruction.end());
  }

  void add_call(const Piece& caller, Index index) {
    const Address target = code_[index].target;
    add_target(target, kCalled);
    Piece* callee = code_.piece_at(target);
    if (callee == nullptr) return;
    if (target != callee->start) callee->is_called_inside = true;
    if (index + 1 < caller.limit && code_.flags_before(index + 1) == Liveness::kLive &&
        code_.jumps_to(code_[index].end()).empty()) {
      callee->returns_flags = true;
    }
  }

  void add_target(uint64_t target, int marks = 0) {
    code_.pin(target, marks);
    check_target(target);
  }

  // Older glibc jumps past the prefix of `lock cmpxchg`. Any other jump into an instruction shows
  // that the decoding is wrong.
  void check_target(uint64_t target) {
    const Index index = code_.has(target, kStart) ? kNoIndex : code_.index_at(target);
    if (index == kNoIndex) return;
    Instruction& instruction = code_.instructions[index];
    if (target == instruction.address + 1 && code_.bytes_of(instruction)[0] == '\xf0') {
      instruction.must_stay = true;
      code_.pin(instruction.end());
    } else {
      code_.piece_at(target)->problem = "is entered in the middle of an instruction";
    }
  }

  void add_read(Address address) {
    if (!code_.contains(address)) return;
    code_.pin(address);
    if (Piece* piece = code_.piece_at(address)) piece->problem = kHoldsData;
  }

  // A branch leaves the stack as it is. So none leads from one frame to the middle of a prologue
  // that has made another.
  bool can_branch(Address from, uint64_t target) const {
    constexpr Address kPrologueBytes = 8;
    const Piece* to = code_.piece_at(target);
    if (to == nullptr || !to->starts_as_function || target - to->start >= kPrologueBytes)
      return true;
    const UnwindRow source = code_.unwind_row_at(from);
    const UnwindRow there = code_.unwind_row_at(target);
    return !source.contains(from) || there.is_frameless || there.cfa == source.cfa;
  }

  // Which bytes lie inside an instruction that control reaches from `start`, and begin no other.
  static std::vector<bool> find_operands(std::string_view bytes, Address start) {
    std::vector<bool> is_start(bytes.size());
    std::vector<bool> is_inside(bytes.size());
    for (std::vector<size_t> waiting = {0}; !waiting.empty();) {
      const size_t at = waiting.back();
      waiting.pop_back();
      Instruction each = {};
      if (at >= bytes.size() || is_start[at] || !decode(bytes.substr(at), start + at, each))
        continue;
      is_start[at] = true;
      for (size_t i = 1; i < each.size; i++) is_inside[at + i] = true;
      if (each.goes_on()) waiting.push_back(at + each.size);
      if (each.is_direct_jump()) waiting.push_back(size_t{each.target} - start);
    }
    for (size_t i = 0; i < bytes.size(); i++) is_inside[i] = is_inside[i] && !is_start[i];
    return is_inside;
  }

  // Whether a branch would leave its function with a frame, for a place that has none.
  bool drops_frame(Address from, uint64_t target, Range function) const {
    if (function.contains(target) || code_.piece_at(target) == nullptr) return false;
    const UnwindRow source = code_.unwind_row_at(from);
    return source.contains(from) && !source.is_frameless &&
           code_.unwind_row_at(target).is_frameless;
  }

  // It cannot be told where its instructions start, so each byte is tried.
  void add_unknown_code(Range gap) {
    const std::string_view bytes = head(module_.bytes_from(gap.start), gap.end - gap.start);
    const auto add = [&](uint64_t target, int marks) {
      if (code_.has(target, kStart)) code_.pin(target, marks);
      if (code_.index_at(target) == kNoIndex) code_.pin(target);
    };
    // A branch is ruled out only if it both drops a frame and lies inside another instruction.
    // Either sign alone could mislead: unwind tables may be wrong, and instructions may overlap.
    const Piece* own = code_.piece_at(gap.start);
    std::vector<bool> operands;
    const auto is_operand = [&](size_t at, uint64_t target) {
      if (own == nullptr || !own->starts_as_function || !drops_frame(gap.start + at, target, gap))
        return false;
      if (operands.empty()) operands = find_operands(bytes, gap.start);
      return static_cast<bool>(operands[at]);
    };
    for (size_t i = 1; i < bytes.size(); i++) {
      const auto opcode = static_cast<uint8_t>(bytes[i - 1]);
      const uint64_t field = gap.start + i;
      const uint64_t near = field + 1 + load<int8_t>(&bytes[i]);
      if (((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 || opcode == 0xeb) &&
          can_branch(field - 1, near) && !is_operand(i - 1, near))
        add(near, 0);
      if (i + sizeof(int32_t) > bytes.size()) continue;
      const uint64_t target = field + sizeof(int32_t) + load<int32_t>(&bytes[i]);
      const char before = i >= 2 ? bytes[i - 2] : '\0';
      if (opcode == 0xe8) add(target, kCalled);
      if (opcode == 0xe9 || ((opcode & 0xf0) == 0x80 && before == '\x0f')) add(target, 0);
      if ((opcode & 0xc7) == 0x05 && before == '\x8d') {
        add(target, kAddressTaken);
        mark_offset_table(code_, target);
      }
      if (module_.has_fixed_addresses()) add_possible_pointer(load<uint32_t>(&bytes[i]));
    }
  }

  // With fixed addresses, no relocation tells a pointer from a number.
  void add_data() {
    for (const Elf64_Phdr& segment : module_.loaded()) {
      const std::string_view bytes = module_.contents(segment);
      for (size_t at = -segment.p_vaddr % 8; at + 8 <= bytes.size(); at += 8) {
        const auto value = load<uint64_t>(&bytes[at]);
        if (code_.index_at(segment.p_vaddr + at) != kNoIndex) continue;
        add_possible_pointer(value);
        add_possible_table(value);
      }
    }
  }

  void keep_in_place(uint64_t address) {
    const Index index = code_.index_at(address);
    if (index != kNoIndex) code_.instructions[index].must_stay = true;
    code_.pin(address);
  }

  // The runtime turns the NOP of an FTRACE_MARK into a jump.
  void add_markers() {
    const Section* section = module_.section("ftrace_marks");
    if (section == nullptr) return;
    uint64_t at = section->header.sh_addr;
    for (const MarkRecord& record : records_in<MarkRecord>(section->bytes)) {
      const uint64_t sled = at + offsetof(MarkRecord, sled) + record.sled;
      const auto target = static_cast<Address>(at + offsetof(MarkRecord, target) + record.target);
      keep_in_place(sled);
      add_target(target);
      if (const Index source = code_.index_at(sled); source != kNoIndex)
        code_.links.push_back({target, source});
      at += sizeof record;
    }
  }

  // Debuggers and the kernel put breakpoints on the NOPs of SystemTap's probes.
  void add_probes() {
    const Section* section = module_.section(".note.stapsdt");
    if (section == nullptr) return;
    for_each_note(section->bytes, [&](std::string_view, uint32_t, std::string_view probe) {
      if (probe.size() >= sizeof(uint64_t)) keep_in_place(load<uint64_t>(probe.data()));
    });
  }

  // To cancel a thread, the handler in musl, and in glibc from 2.41, asks whether it stands between
  // the test of a flag and the end of a `syscall`. In a trampoline it would miss the cancellation.
  void keep_cancellation_point(Piece& piece) const {
    if (!piece.has_labels) return;
    for (const Instruction& instruction : code_.instructions_of(piece)) {
      if (instruction.kind == Instruction::kSystemCall && instruction.end() < piece.end &&
          code_.has(instruction.end(), kAddressTaken)) {
        piece.problem = "has a system call that a signal handler may know by its address";
      }
    }
  }

  // The kernel knows these by their addresses.
  void add_restartable_sequences() {
    struct Sequence {
      uint64_t flags;
      uint64_t start;
      uint64_t bytes;
      uint64_t abort;
    };
    constexpr uint64_t kLongest = 4096;
    const Section* section = module_.section("__rseq_cs");
    if (section == nullptr) return;
    uint64_t at = section->header.sh_addr;
    for (const Sequence& sequence : records_in<Sequence>(section->bytes)) {
      const Relocation* relocation = code_.relocation_at(at + offsetof(Sequence, start));
      const uint64_t start = relocation != nullptr ? relocation->value : sequence.start;
      for (uint64_t i = 0; i < std::min(sequence.bytes, kLongest); i++) keep_in_place(start + i);
      at += sizeof sequence;
    }
  }

  // What follows a jump or a `ret` is reached somehow. If the only way is by its address, and the
  // piece has no jump that could use one, it may be data that happens to decode. Returns false
  // if any of it may be.
  bool add_blocks(Piece& piece) {
    bool is_all_code = true;
    bool is_reached = true;
    bool may_be_data = false;
    const bool has_unused_labels =
        piece.has_labels && std::ranges::none_of(code_.instructions_of(piece), [&](auto& each) {
          return each.kind == Instruction::kIndirectJump && !is_through_got(code_, each);
        });
    for (Index i = piece.first; i < piece.limit; i++) {
      Instruction& instruction = code_.instructions[i];
      const Address at = instruction.address;
      const bool is_leader = code_.has(at, kLeader);
      if (may_be_data && is_leader && is_surely_code(at)) may_be_data = false;
      if (!is_reached && (is_leader || !instruction.is_padding())) {
        if (!is_leader) code_.pin(at);
        may_be_data |= has_unused_labels && code_.has(at, kAddressTaken) && !is_surely_code(at);
        is_reached = true;
      }
      instruction.must_stay |= may_be_data;
      is_all_code &= !may_be_data;
      if (is_reached && instruction.kind == Instruction::kBreakpoint) code_.pin(instruction.end());
      if (instruction.never_goes_on()) is_reached = false;
    }
    return is_all_code;
  }

  bool is_surely_code(Address address) const {
    const auto is_from_code = [&](Edge jump) { return !code_[jump.source].must_stay; };
    return code_.has(address, kCalled | kLandingPad | kCase) ||
           std::ranges::any_of(code_.jumps_to(address), is_from_code);
  }

  Code& code_;
  const ElfModule& module_;
};

// From `start` up to the first leader.
void mark_dead(Code& code, Address start, Address end) {
  for (Address at = start; at < end && !code.has(at, kLeader); at++) code.mark(at, kPadding);
}

}  // namespace

void mark_leaders(Code& code, std::span<const Symbol> symbols) { LeaderSearch(code).run(symbols); }

void mark_padding(Code& code) {
  for (const Piece& piece : code.pieces) {
    bool is_reached = true;
    for (const Instruction& instruction : code.instructions_of(piece)) {
      is_reached |= code.has(instruction.address, kLeader) || piece.problem != nullptr;
      if (!is_reached) mark_dead(code, instruction.address, instruction.end());
      if (instruction.never_goes_on()) is_reached = false;
    }
  }
  for (const Range gap : code.gaps()) {
    const Index last = code.index_at(gap.start - 1);
    if (last == kNoIndex || code.piece_at(gap.start - 1)->problem != nullptr) continue;
    const bool is_dead = code[last].never_goes_on() || code.has(gap.start - 1, kPadding);
    if (!is_dead) continue;
    // Unknown code may follow the NOPs that align it.
    constexpr Address kAlignment = 16;
    const Range alignment = {gap.start,
                             std::min<Address>(gap.end, round_up(gap.start, kAlignment))};
    if (code.is_padding(gap)) {
      mark_dead(code, gap.start, gap.end);
    } else if (code.is_padding(alignment)) {
      mark_dead(code, alignment.start, alignment.end);
    }
  }
}

}  // namespace ftrace::planner
