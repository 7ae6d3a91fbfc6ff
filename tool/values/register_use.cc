#include "tool/values/register_use.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace ftrace::values {
namespace {

constexpr int kNearInstructions = 4000;
constexpr int kMaxInstructions = 200'000;
constexpr Registers kAll = ~Registers{0};

struct Decoded {
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

  std::span<const ZydisDecodedOperand> all() const { return {operands, instruction.operand_count}; }
  bool is(ZydisMnemonic mnemonic) const { return instruction.mnemonic == mnemonic; }
  // With no `v` before it.
  std::string_view mnemonic() const {
    const std::string_view text = ZydisMnemonicGetString(instruction.mnemonic);
    return text.substr(text.starts_with('v') ? 1 : 0);
  }
  bool starts_with(std::initializer_list<std::string_view> starts) const {
    return std::ranges::any_of(starts, [&](auto start) { return mnemonic().starts_with(start); });
  }
  ZydisRegister register_at(size_t index) const {
    const bool is_one = index < instruction.operand_count_visible &&
                        operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER;
    return is_one ? operands[index].reg.value : ZYDIS_REGISTER_NONE;
  }
};

bool decode(std::string_view bytes, Decoded& decoded) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(),
                                             &decoded.instruction, decoded.operands));
}

ZydisRegister whole(ZydisRegister name) {
  return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
}

constexpr std::pair<ZydisRegister, uint8_t> kGeneral[] = {
    {ZYDIS_REGISTER_RAX, value_plan::kRax}, {ZYDIS_REGISTER_RDI, value_plan::kRdi},
    {ZYDIS_REGISTER_RSI, value_plan::kRsi}, {ZYDIS_REGISTER_RDX, value_plan::kRdx},
    {ZYDIS_REGISTER_RCX, value_plan::kRcx}, {ZYDIS_REGISTER_R8, value_plan::kR8},
    {ZYDIS_REGISTER_R9, value_plan::kR9}};

// 0 for a register that carries neither arguments nor results.
Registers bit_for(ZydisRegister name) {
  name = whole(name);
  for (const auto& [general, number] : kGeneral) {
    if (name == general) return bit_of(number);
  }
  const bool is_vector = name >= ZYDIS_REGISTER_ZMM0 && name <= ZYDIS_REGISTER_ZMM7;
  return is_vector ? bit_of(xmm(name - ZYDIS_REGISTER_ZMM0)) : 0;
}

// Compilers name a register that holds nothing in `xor %eax,%eax`, in a `push` that only aligns the
// stack, and as what `cvtsi2sd` and its kin merge their result into.
bool needs_value(const Decoded& decoded, size_t index) {
  const size_t last = decoded.instruction.operand_count_visible - 1;
  const ZydisRegister name = decoded.operands[index].reg.value;
  if (decoded.is(ZYDIS_MNEMONIC_PUSH)) return false;
  if (decoded.register_at(last) == name && decoded.register_at(last - 1) == name &&
      decoded.starts_with({"xor", "pxor", "sub", "psub", "sbb", "pcmp"})) {
    return false;
  }
  if (whole(name) >= ZYDIS_REGISTER_ZMM0 && whole(name) <= ZYDIS_REGISTER_ZMM31) {
    return index == last ||
           decoded.starts_with({"add", "sub", "mul", "div", "min", "max", "and", "xor", "comis",
                                "ucomis", "cmp", "fm", "fnm", "pshuf", "pextr", "extract"}) ||
           (decoded.starts_with({"shuf"}) && index == last - 1);
  }
  const ZydisDecodedOperand& other = decoded.operands[1];
  if (last != 1 || other.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return true;
  return !(decoded.is(ZYDIS_MNEMONIC_OR) && other.imm.value.s == -1) &&
         !(decoded.is(ZYDIS_MNEMONIC_AND) && other.imm.value.s == 0);
}

bool is_copy(const Decoded& decoded) {
  constexpr std::string_view kCopies[] = {"mov",    "movzx",  "movsx",  "movsxd", "movd",
                                          "movq",   "movss",  "movsd",  "movaps", "movapd",
                                          "movups", "movupd", "movdqa", "movdqu"};
  const ZydisRegister from = decoded.register_at(1);
  return decoded.instruction.operand_count_visible == 2 && from != ZYDIS_REGISTER_NONE &&
         (from < ZYDIS_REGISTER_AH || from > ZYDIS_REGISTER_BH) &&
         std::ranges::count(kCopies, decoded.mnemonic()) != 0;
}

struct State {
  uint64_t address;
  Registers intact = kAll;
  std::optional<int64_t> rsp = 0;
  std::optional<int64_t> rbp = {};
  std::map<ZydisRegister, int64_t> pointers = {};   // Into the stack.
  Registers fresh = 0;                              // Those written since the last call.
  std::map<ZydisRegister, Registers> origins = {};  // Whose first value each of these is a copy of.
  std::vector<RegisterUse::Access> stores = {};

  Registers origin_of(ZydisRegister name) const {
    const auto known = origins.find(name);
    return known != origins.end() ? known->second : intact & bit_for(name);
  }

  std::optional<int64_t> place_of(const ZydisDecodedOperand& operand) const {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.index != ZYDIS_REGISTER_NONE ||
        operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
      return {};
    }
    const std::optional<int64_t> base = operand.mem.base == ZYDIS_REGISTER_RSP   ? rsp
                                        : operand.mem.base == ZYDIS_REGISTER_RBP ? rbp
                                                                                 : std::nullopt;
    return base ? std::optional(*base + operand.mem.disp.value) : std::nullopt;
  }

  // The place on the stack whose address the instruction puts into its first operand.
  std::optional<int64_t> pointer_made_by(const Decoded& decoded) const {
    if (decoded.is(ZYDIS_MNEMONIC_LEA)) return place_of(decoded.operands[1]);
    return decoded.is(ZYDIS_MNEMONIC_MOV) ? pointer_in(decoded.register_at(1)) : std::nullopt;
  }

  std::optional<int64_t> pointer_in(ZydisRegister name) const {
    if (name == ZYDIS_REGISTER_RSP) return rsp;
    const auto known = pointers.find(name);
    return known != pointers.end() ? std::optional(known->second) : std::nullopt;
  }

  RegisterUse::Callee call(uint64_t target) {
    RegisterUse::Callee callee = {
        target, std::exchange(intact, 0), address, {}, std::exchange(stores, {})};
    for (const auto& [name, place] : pointers) {
      if ((bit_for(name) & fresh) != 0) callee.pointers[bit_for(name)] = place;
    }
    for (const auto& [name, origin] : origins) {
      if ((bit_for(name) & fresh) != 0 && name != ZYDIS_REGISTER_RAX) callee.moved |= origin;
    }
    // The others stay, since GCC keeps values in the registers that it knows a callee leaves alone.
    pointers.erase(ZYDIS_REGISTER_RAX);
    std::erase_if(origins, [](const auto& each) { return bit_for(each.first) != 0; });
    fresh = 0;
    return callee;
  }

  void follow_stack(const Decoded& decoded, ZydisRegister written) {
    const ZydisDecodedOperand& second = decoded.operands[1];
    if (written == ZYDIS_REGISTER_RBP) {
      const bool is_frame =
          decoded.is(ZYDIS_MNEMONIC_MOV) && decoded.register_at(1) == ZYDIS_REGISTER_RSP;
      rbp = is_frame ? rsp : std::nullopt;
    } else if (written != ZYDIS_REGISTER_RSP || !rsp || decoded.is(ZYDIS_MNEMONIC_CALL)) {
      return;
    } else if (decoded.is(ZYDIS_MNEMONIC_PUSH) || decoded.is(ZYDIS_MNEMONIC_POP)) {
      *rsp += decoded.is(ZYDIS_MNEMONIC_POP) ? 8 : -8;
    } else if ((decoded.is(ZYDIS_MNEMONIC_ADD) || decoded.is(ZYDIS_MNEMONIC_SUB)) &&
               second.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      *rsp += decoded.is(ZYDIS_MNEMONIC_ADD) ? second.imm.value.s : -second.imm.value.s;
    } else {
      rsp.reset();
    }
  }
};

class Walk {
 public:
  Walk(const planner::ElfModule& module, value_plan::Range extent, Reach reach)
      : module_(module), extent_(extent), reach_(reach) {
    for (const auto& [name, number] : kGeneral) copies_[name] = {number, 8};
    for (size_t i = 0; i < kVectorRegisters; i++)
      copies_[static_cast<ZydisRegister>(ZYDIS_REGISTER_ZMM0 + i)] = {xmm(i), 16};
  }

  RegisterUse from(uint64_t start) {
    // Breadth first, so that the instructions nearest to the start are seen within the limit.
    paths_.push_back({start});
    for (size_t i = 0; i < paths_.size(); i++) {
      for (State state = paths_[i]; step(state);) {
      }
      if (i + 1 == paths_.size() && at_switch_) add_unreached_case();
    }
    return std::move(use_);
  }

 private:
  bool is_inside(uint64_t address) const {
    return address >= extent_.start && address < extent_.end;
  }

  void add_unreached_case() {
    next_case_ = std::max(next_case_, extent_.start);
    Decoded decoded;
    while (is_inside(next_case_) && decode(module_.bytes_from(next_case_), decoded)) {
      const uint64_t address = std::exchange(next_case_, next_case_ + decoded.instruction.length);
      if (seen_.contains(address) || decoded.is(ZYDIS_MNEMONIC_NOP)) continue;
      paths_.emplace_back(*at_switch_).address = address;
      return;
    }
  }

  // False where the path ends.
  bool step(State& state) {
    const auto [seen, is_new] = seen_.try_emplace(state.address, 0);
    Decoded decoded;
    if ((!is_new && (state.intact & ~seen->second) == 0) || !is_inside(state.address)) return false;
    if (++steps_ > (reach_ == Reach::kNear ? kNearInstructions : kMaxInstructions) ||
        !decode(module_.bytes_from(state.address), decoded)) {
      use_.callees.push_back({0, state.intact});
      return false;
    }
    seen->second |= state.intact;
    state.address += decoded.instruction.length;
    if (decoded.is(ZYDIS_MNEMONIC_NOP)) return true;
    if (decoded.is(ZYDIS_MNEMONIC_RET)) use_.returned |= state.intact;
    if (decoded.starts_with({"ret", "ud", "int3", "hlt"})) return false;
    note_reads(decoded, state);
    note_stores(decoded, state);
    note_writes(decoded, state);
    return follow(decoded, state);
  }

  void note_reads(const Decoded& decoded, const State& state) {
    for (const ZydisDecodedOperand& operand : decoded.all()) {
      const bool is_read = (operand.actions & ZYDIS_OPERAND_ACTION_READ) != 0;
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
        const Registers base = state.intact & bit_for(operand.mem.base);
        const Registers both = base | (state.intact & bit_for(operand.mem.index));
        use_.read |= both;
        if (operand.mem.index != ZYDIS_REGISTER_NONE || decoded.is(ZYDIS_MNEMONIC_LEA))
          use_.spread |= both;
        if (const Registers origin = state.origin_of(operand.mem.base); origin != 0 && is_read)
          use_.loads.insert({origin, {operand.mem.disp.value, operand.size / 8u}});
        const std::optional<int64_t> place = state.place_of(operand);
        if (place && (is_read || decoded.is(ZYDIS_MNEMONIC_LEA))) use_.stack_reads.insert(*place);
      } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && is_read) {
        const Registers bit = state.intact & bit_for(operand.reg.value);
        if (bit == 0) continue;
        if (needs_value(decoded, &operand - decoded.operands)) use_.read |= bit;
        use_.spread |= bit;
      }
    }
  }

  // An index, or a string instruction, may reach any part of the object.
  void note_stores(const Decoded& decoded, State& state) {
    for (const ZydisDecodedOperand& operand : decoded.all()) {
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY ||
          (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0 ||
          decoded.starts_with({"push", "call"}))
        continue;
      if (const auto pointer = state.pointer_made_by(decoded))
        use_.stored_pointers.insert(*pointer);
      const std::optional<int64_t> base = state.pointer_in(operand.mem.base);
      if (!base) continue;
      const bool is_single = operand.mem.index == ZYDIS_REGISTER_NONE &&
                             operand.visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN;
      state.stores.push_back(
          {*base + operand.mem.disp.value, is_single ? operand.size / 8u : Bytes().size()});
      use_.stores.push_back(state.stores.back());
    }
  }

  void note_writes(const Decoded& decoded, State& state) {
    const std::optional<int64_t> pointer = state.pointer_made_by(decoded);
    const Registers origin = decoded.is(ZYDIS_MNEMONIC_MOV) && decoded.operands[0].size == 64
                                 ? state.origin_of(decoded.register_at(1))
                                 : 0;
    std::optional<RegisterUse::Home> copy;
    if (const auto from = copies_.find(whole(decoded.register_at(1)));
        from != copies_.end() && is_copy(decoded)) {
      const uint64_t bits = std::min(decoded.operands[0].size, decoded.operands[1].size);
      copy = {from->second.name, std::min(from->second.size, bits / 8)};
    }
    for (const ZydisDecodedOperand& operand : decoded.all()) {
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) continue;
      if (const std::optional<int64_t> place = state.place_of(operand)) {
        if (stored_.insert(*place).second && copy) use_.homes.emplace(*place, *copy);
      } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        const ZydisRegister name = whole(operand.reg.value);
        if (!is_copy(decoded) || whole(decoded.register_at(1)) != name)
          use_.written |= bit_for(name);
        use_.moves_stack_pointer |= name == ZYDIS_REGISTER_RSP;
        state.intact &= ~bit_for(name);
        state.follow_stack(decoded, name);
        state.fresh |= bit_for(name);
        state.pointers.erase(name);
        if (pointer) state.pointers[name] = *pointer;
        state.origins.erase(name);
        if (origin != 0) state.origins[name] = origin;
        copies_.erase(name);
        if (copy) copies_[name] = *copy;
      }
    }
  }

  bool follow(const Decoded& decoded, State& state) {
    if (decoded.instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE) return true;
    const auto& distance = decoded.instruction.raw.imm[0];
    const uint64_t target = distance.is_relative ? state.address + distance.value.s : 0;
    if (decoded.is(ZYDIS_MNEMONIC_CALL)) {
      use_.callees.push_back(state.call(target));
      copies_.clear();
      return true;
    }
    // clang's entry sled is a jump over some NOPs.
    if (!decoded.is(ZYDIS_MNEMONIC_JMP) || steps_ > 2) copies_.clear();
    if (is_inside(target)) {
      paths_.push_back(
          {target, state.intact, state.rsp, state.rbp, state.pointers, state.fresh, state.origins});
    } else {
      use_.callees.push_back({target, state.intact});
      // A tail call has given its frame up, and a switch has not.
      if (target == 0 && reach_ == Reach::kWholeFunction && (!at_switch_ || at_switch_->rsp == 0))
        at_switch_ = {0, 0, state.rsp, state.rbp, state.pointers, 0, state.origins};
    }
    if (!decoded.is(ZYDIS_MNEMONIC_JMP)) paths_.push_back(state);
    return false;
  }

  const planner::ElfModule& module_;
  const value_plan::Range extent_;
  const Reach reach_;
  RegisterUse use_;
  std::optional<State> at_switch_;
  uint64_t next_case_ = 0;
  std::vector<State> paths_;
  std::map<uint64_t, Registers> seen_;
  int steps_ = 0;
  // Until the first branch or call: which first value each register has.
  std::map<ZydisRegister, RegisterUse::Home> copies_;
  std::set<int64_t> stored_;
};

}  // namespace

RegisterUse register_use(const planner::ElfModule& module, uint64_t start, value_plan::Range extent,
                         Reach reach) {
  return Walk(module, extent, reach).from(start);
}

}  // namespace ftrace::values
