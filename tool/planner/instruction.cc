#include "tool/planner/instruction.h"

#include <Zydis/Zydis.h>

#include <array>
#include <vector>

namespace ftrace::planner {
namespace {

const ZydisDecoder& decoder() {
  static const ZydisDecoder instance = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  return instance;
}

// CF, PF, AF, ZF, SF and OF, from their places in RFLAGS.
uint8_t status_flags(uint32_t flags) {
  return (flags & 1) | (flags >> 1 & 2) | (flags >> 2 & 4) | (flags >> 3 & 0x18) |
         (flags >> 6 & 0x20);
}

Instruction::Kind kind_of(const ZydisDecodedInstruction& decoded, std::string_view bytes) {
  if (decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return Instruction::kImplausible;
  const bool is_direct = decoded.raw.imm[0].is_relative;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
      return Instruction::kNop;
    case ZYDIS_MNEMONIC_ENDBR64:
      return Instruction::kBranchMarker;
    case ZYDIS_MNEMONIC_CALL:
      return is_direct ? Instruction::kCall : Instruction::kIndirectCall;
    case ZYDIS_MNEMONIC_JMP:
      return is_direct ? Instruction::kJump : Instruction::kIndirectJump;
    case ZYDIS_MNEMONIC_RET:
      return Instruction::kReturn;
    case ZYDIS_MNEMONIC_SYSCALL:
      return Instruction::kSystemCall;
    case ZYDIS_MNEMONIC_INT3:
      return Instruction::kBreakpoint;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_SYSENTER:
      return Instruction::kTrap;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
      return Instruction::kImplausible;
    default:
      break;
  }
  if (is_direct) {
    const bool is_jcc = (decoded.opcode & 0xf0) == 0x70 || (decoded.opcode & 0xf0) == 0x80;
    return is_jcc ? Instruction::kBranch : Instruction::kShortBranch;
  }
  const bool is_zeros = decoded.length == 2 && bytes[0] == 0 && bytes[1] == 0;
  const bool is_port = decoded.meta.category == ZYDIS_CATEGORY_IO ||
                       decoded.meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
  return is_zeros || is_port ? Instruction::kImplausible : Instruction::kPlain;
}

void set_target(Instruction& instruction, int64_t distance) {
  const int64_t target = instruction.end() + distance;
  const bool fits = target >= 0 && target <= UINT32_MAX;
  instruction.target = fits ? target : 0;
  instruction.must_stay |= !fits;
}

// All that an instruction's bytes say, up to its displacement or immediate.
struct Form {
  struct Field {
    uint8_t offset;
    uint8_t bytes;

    int64_t in(std::string_view code) const {
      const char* at = code.data() + offset;
      return bytes == 4   ? load<int32_t>(at)
             : bytes == 1 ? load<int8_t>(at)
             : bytes == 8 ? load<int64_t>(at)
             : bytes == 2 ? load<int16_t>(at)
                          : 0;
    }
  };

  Instruction instruction;  // But for what depends on its address and on those two.
  Field displacement;
  Field immediate;
  bool is_branch;
  bool has_signed_immediate;
};

Form form_of(const ZydisDecodedInstruction& decoded, std::string_view bytes) {
  const ZydisDecodedInstructionRaw& raw = decoded.raw;
  Form form = {{},
               {raw.disp.offset, static_cast<uint8_t>(raw.disp.size / 8)},
               {raw.imm[0].offset, static_cast<uint8_t>(raw.imm[0].size / 8)},
               raw.imm[0].is_relative != 0,
               raw.imm[0].is_signed != 0};
  Instruction& instruction = form.instruction;
  instruction.size = decoded.length;
  instruction.kind = kind_of(decoded, bytes);
  if (const ZydisAccessedFlags* flags = decoded.cpu_flags) {
    instruction.reads_flags = status_flags(flags->tested);
    instruction.writes_flags =
        status_flags(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
  }
  const bool has_memory = (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && raw.modrm.mod != 3;
  if (form.is_branch) {
    instruction.field = decoded.opcode & 0x0f;
    // Processors differ on what this prefix does to a branch.
    instruction.must_stay = (decoded.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) != 0;
  } else if (has_memory && raw.modrm.mod == 0 && raw.modrm.rm == 5 && raw.disp.size == 32) {
    instruction.operand = decoded.mnemonic == ZYDIS_MNEMONIC_LEA ? Instruction::kRelativeAddress
                                                                 : Instruction::kRelativeMemory;
    instruction.field = raw.disp.offset;
    instruction.must_stay = decoded.address_width != 64;
  } else if (has_memory && raw.modrm.rm == 4 && raw.sib.base == 4) {
    const bool is_r12 = (decoded.attributes & ZYDIS_ATTRIB_HAS_REX) != 0 && raw.rex.B != 0;
    instruction.uses_stack_pointer = !is_r12;
  }
  return form;
}

void fill(const Form& form, std::string_view bytes, Address address, Instruction& instruction) {
  instruction = form.instruction;
  instruction.address = address;
  const int64_t immediate = form.immediate.in(bytes);
  if (form.is_branch) return set_target(instruction, immediate);
  const uint64_t constant = form.immediate.bytes == 4 && !form.has_signed_immediate
                                ? static_cast<uint32_t>(immediate)
                                : immediate;
  if (form.immediate.bytes >= 4 && constant <= UINT32_MAX) instruction.constant = constant;
  const int64_t displacement = form.displacement.in(bytes);
  if (instruction.is_relative()) return set_target(instruction, displacement);
  instruction.uses_red_zone = instruction.uses_stack_pointer && displacement < 0;
  if (form.displacement.bytes == 4 && displacement > 0 && instruction.kind != Instruction::kNop) {
    instruction.operand = Instruction::kDisplacement;
    instruction.target = displacement;
  }
}

// The forms that have been decoded, in a tree by their bytes. A program has a few thousand, and
// finding one here is several times quicker than the decoder.
class KnownForms {
 public:
  const Form* find(std::string_view bytes) const {
    Link link = 0;
    for (const char byte : bytes) {
      link = nodes_[link][static_cast<uint8_t>(byte)];
      if (link == 0) return nullptr;
      if (link < kFirstForm) continue;
      const Form& form = forms_[link - kFirstForm];
      return form.instruction.size <= bytes.size() ? &form : nullptr;
    }
    return nullptr;
  }

  void add(std::string_view bytes, const Form& form) {
    const size_t size = form.displacement.bytes != 0 ? form.displacement.offset
                        : form.immediate.bytes != 0  ? form.immediate.offset
                                                     : form.instruction.size;
    if (nodes_.size() + size > kMostNodes || forms_.size() == kFirstForm) return;
    Link node = 0;
    for (const char byte : bytes.substr(0, size - 1)) {
      if (nodes_[node][static_cast<uint8_t>(byte)] == 0) {
        nodes_[node][static_cast<uint8_t>(byte)] = nodes_.size();
        nodes_.emplace_back();
      }
      node = nodes_[node][static_cast<uint8_t>(byte)];
    }
    nodes_[node][static_cast<uint8_t>(bytes[size - 1])] = kFirstForm + forms_.size();
    forms_.push_back(form);
  }

 private:
  using Link = uint16_t;  // To a node or a form. Nothing leads to the root, so 0 is none.
  static constexpr Link kFirstForm = 1 << 15;
  static constexpr size_t kMostNodes = 1 << 13;

  std::vector<std::array<Link, 256>> nodes_{1};
  std::vector<Form> forms_;
};

Register number_of(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  const bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
  return is_general ? whole - ZYDIS_REGISTER_RAX : kNoRegister;
}

Effect::Kind kind_of_move(const ZydisDecodedOperand& to, const ZydisDecodedOperand& from) {
  if (to.size < 32) return Effect::kOther;
  if (from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return Effect::kConstant;
  if (from.type == ZYDIS_OPERAND_TYPE_REGISTER) return Effect::kCopy;
  return to.size == 64 ? Effect::kLoadPointer : Effect::kLoadOffset;
}

void classify(const ZydisDecodedInstruction& decoded, const ZydisDecodedOperand& to,
              const ZydisDecodedOperand& from, Effect& effect) {
  const bool is_from_memory = from.type == ZYDIS_OPERAND_TYPE_MEMORY;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
      effect.kind = kind_of_move(to, from);
      break;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVQ:
      // Compilers keep pointers in vector registers as they do on the stack.
      effect.kind = Effect::kLoadPointer;
      break;
    case ZYDIS_MNEMONIC_MOVSXD:
      effect.kind = is_from_memory ? Effect::kLoadOffset : Effect::kExtend;
      break;
    case ZYDIS_MNEMONIC_CDQE:
      effect.kind = Effect::kExtend;
      break;
    case ZYDIS_MNEMONIC_LEA:
      if (from.mem.base == ZYDIS_REGISTER_RIP) {
        effect.kind = Effect::kAddress;
      } else if (effect.base != kNoRegister && effect.scale == 1 && effect.constant == 0) {
        effect.kind = Effect::kSum;
        effect.source = effect.index;
      }
      break;
    case ZYDIS_MNEMONIC_ADD:
      if (effect.source == kNoRegister || to.size != 64) break;
      effect.kind = Effect::kSum;
      effect.base = number_of(to.reg.value);
      break;
    case ZYDIS_MNEMONIC_XOR:
      if (is_from_memory && from.mem.segment == ZYDIS_REGISTER_FS) effect.kind = Effect::kUnmangle;
      if (to.size >= 32 && effect.source == number_of(to.reg.value))
        effect.kind = Effect::kConstant;
      break;
    default:
      if (decoded.meta.category == ZYDIS_CATEGORY_CMOV) effect.kind = Effect::kChoice;
  }
}

}  // namespace

bool decode(std::string_view bytes, Address address, Instruction& instruction) {
  static thread_local KnownForms known;
  if (const Form* form = known.find(bytes)) {
    fill(*form, bytes, address, instruction);
    return true;
  }
  ZydisDecodedInstruction decoded;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder(), nullptr, bytes.data(), bytes.size(),
                                                  &decoded))) {
    return false;
  }
  const Form form = form_of(decoded, bytes);
  // In the other encodings, the last byte may be part of the operation.
  if (decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) known.add(bytes, form);
  fill(form, bytes, address, instruction);
  return true;
}

Effect effect_of(std::string_view bytes) {
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  Effect effect;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeFull(&decoder(), bytes.data(), bytes.size(), &decoded, operands))) {
    return effect;
  }
  for (int i = 0; i < decoded.operand_count; i++) {
    const ZydisDecodedOperand& operand = operands[i];
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const Register number = number_of(operand.reg.value);
      if (number == kNoRegister) continue;
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) effect.written |= 1 << number;
      if (i == (decoded.mnemonic == ZYDIS_MNEMONIC_JMP ? 0 : 1)) effect.source = number;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && i < decoded.operand_count_visible) {
      effect.base = number_of(operand.mem.base);
      effect.index = number_of(operand.mem.index);
      effect.scale = effect.index != kNoRegister ? operand.mem.scale : 0;
      effect.constant = operand.mem.disp.value;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      effect.constant = operand.imm.value.s;
    }
  }
  if (decoded.operand_count >= 2 && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
    classify(decoded, operands[0], operands[1], effect);
  return effect;
}

size_t modrm_offset(std::string_view bytes) { return bytes.find('\xff') + 1; }

}  // namespace ftrace::planner
