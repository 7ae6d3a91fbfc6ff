#include "tool/planner/instruction.h"

#include <Zydis/Zydis.h>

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

void read_operands(const ZydisDecodedInstruction& decoded, Instruction& instruction) {
  const ZydisDecodedInstructionRaw& raw = decoded.raw;
  if (raw.imm[0].is_relative) {
    instruction.field = decoded.opcode & 0x0f;
    // Processors differ on what this prefix does to a branch.
    instruction.must_stay = (decoded.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) != 0;
    return set_target(instruction, raw.imm[0].value.s);
  }
  const bool has_memory = (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && raw.modrm.mod != 3;
  const bool is_lea = decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
  if (has_memory && raw.modrm.mod == 0 && raw.modrm.rm == 5 && raw.disp.size == 32) {
    instruction.operand = is_lea ? Instruction::kRelativeAddress : Instruction::kRelativeMemory;
    instruction.field = raw.disp.offset;
    instruction.must_stay = decoded.address_width != 64;
    return set_target(instruction, raw.disp.value);
  }
  if (has_memory && raw.modrm.rm == 4 && raw.sib.base == 4) {
    const bool is_r12 = (decoded.attributes & ZYDIS_ATTRIB_HAS_REX) != 0 && raw.rex.B != 0;
    instruction.uses_stack_pointer = !is_r12;
    instruction.uses_red_zone = !is_r12 && raw.disp.value < 0;
  }
  if (raw.disp.size == 32 && raw.disp.value > 0 && instruction.kind != Instruction::kNop) {
    instruction.operand = Instruction::kDisplacement;
    instruction.target = raw.disp.value;
  }
}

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
  ZydisDecodedInstruction decoded;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder(), nullptr, bytes.data(), bytes.size(),
                                                  &decoded))) {
    return false;
  }
  instruction = {};
  instruction.address = address;
  instruction.size = decoded.length;
  instruction.kind = kind_of(decoded, bytes);
  read_operands(decoded, instruction);
  if (const ZydisAccessedFlags* flags = decoded.cpu_flags) {
    instruction.reads_flags = status_flags(flags->tested);
    instruction.writes_flags =
        status_flags(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
  }
  const auto& immediate = decoded.raw.imm[0];
  if (immediate.size >= 32 && !immediate.is_relative && immediate.value.u <= UINT32_MAX)
    instruction.constant = immediate.value.u;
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
