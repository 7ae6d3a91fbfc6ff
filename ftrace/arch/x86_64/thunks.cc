#include "ftrace/arch/x86_64/thunks.h"

#include "ftrace/arch/x86_64/sled_code.h"
#include "ftrace/base/assert.h"
#include "ftrace/base/bytes.h"

namespace ftrace {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPushRcx = {&ThunkWriter::kPushByte, 1};
constexpr std::string_view kMoveToRcx = "\x48\xb9";
constexpr std::string_view kJump = "\xe9";
constexpr std::string_view kRelaxedJump = "\x67\xe9";  // a linker's relaxed form of the jump below
constexpr std::string_view kJumpThroughSlot = "\xff\x25";

uint8_t byte_at(std::string_view code, size_t index) {
  return index < code.size() ? code[index] : 0;
}

// The target of the displacement of type T that ends an instruction, after `opcode_bytes`.
template <typename T>
uintptr_t relative_target(std::string_view code, size_t opcode_bytes) {
  if (code.size() < opcode_bytes + sizeof(T)) return 0;
  return address_of(code.data()) + opcode_bytes + sizeof(T) + load<T>(code.data() + opcode_bytes);
}

// Skips endbr64, and the prefixes `bnd` and `notrack`.
std::string_view past_markings(std::string_view code) {
  code = tail(code, branch_marker_bytes(code));
  return tail(code, byte_at(code, 0) == 0xf2 || byte_at(code, 0) == 0x3e ? 1 : 0);
}

void decode_slot(const Segments& image, std::string_view code, TailJump& jump) {
  const uintptr_t slot = relative_target<int32_t>(code, kJumpThroughSlot.size());
  if (slot < image.start() || slot + sizeof(uintptr_t) > image.end()) return;
  jump.kind = TailJump::kThroughSlot;
  jump.address = slot;
  if (image.bytes_from(slot, PF_R).size() < sizeof(uintptr_t)) return;
  // Until it is bound, the slot leads back into the PLT, to `push $index`.
  auto content = load<uintptr_t>(slot);
  // A library that is patched as soon as it is mapped has yet to be relocated.
  if (content < image.start()) content += image.bias();
  if (byte_at(past_markings(image.code_from(content)), 0) == 0x68) jump.unbound = content;
}

// jmp *operand, unless that depends on %rsp, which the thunk has moved.
void decode_operand(std::string_view code, TailJump& jump) {
  jump.rex = (byte_at(code, 0) & 0xf0) == 0x40 ? code[0] : 0;
  code = tail(code, jump.rex != 0 ? 1 : 0);
  const uint8_t modrm = byte_at(code, 1);
  if (byte_at(code, 0) != 0xff || (modrm >> 3 & 7) != 4) return;
  const int mode = modrm >> 6;
  const bool has_sib = mode != 3 && (modrm & 7) == 4;
  const int base = (has_sib ? byte_at(code, 2) : modrm) & 7;
  const bool has_no_base = mode == 0 && base == 5;
  if ((base == 4 && (jump.rex & 1) == 0) || (has_no_base && !has_sib)) return;
  const size_t size = 1 + (has_sib ? 1 : 0) + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
  if (code.size() < 1 + size) return;
  jump.kind = TailJump::kIndirect;
  jump.operand = head(tail(code, 1), size);
}

}  // namespace

TailJump decode_tail_jump(const Segments& image, const Segments& holder, uintptr_t address) {
  TailJump jump = {};
  jump.condition = static_cast<int8_t>(branch_condition(holder.code_from(address)));
  jump.start = address;
  const std::string_view code = past_markings(holder.code_from(address));
  const uint8_t opcode = byte_at(code, 0);
  if (opcode == 0xe9) {
    jump.target = relative_target<int32_t>(code, 1);
  } else if (opcode == 0xeb || (opcode & 0xf0) == 0x70) {
    jump.target = relative_target<int8_t>(code, 1);
  } else if (branch_condition(code) >= 0 || has_prefix(code, kRelaxedJump)) {
    jump.target = relative_target<int32_t>(code, 2);
  }

  const std::string_view next =
      jump.target != 0 ? past_markings(image.code_from(jump.target)) : code;
  if (has_prefix(next, kJumpThroughSlot)) {
    decode_slot(image, next, jump);
  } else if (jump.target != 0) {
    jump.kind = TailJump::kDirect;
    jump.address = jump.target;
  } else {
    decode_operand(code, jump);
  }
  return jump;
}

bool within_reach(uintptr_t address, uintptr_t low, uintptr_t high) {
  constexpr uintptr_t kReach = INT32_MAX - 16;
  return std::max(address, high) - std::min(address, low) < kReach;
}

void ThunkWriter::emit(std::string_view bytes) {
  FTRACE_ASSERT(size_ + bytes.size() <= buffer_.size());
  size_ = store_text(buffer_.data() + size_, bytes) - buffer_.data();
}

void ThunkWriter::emit_relative(std::string_view opcode, uintptr_t target) {
  emit(opcode);
  emit(bytes_of(static_cast<int32_t>(target - here() - sizeof(int32_t))));
}

uintptr_t ThunkWriter::start() {
  while (size_ % kEntryBytes != 0) emit("\xcc");
  return here();
}

uintptr_t ThunkWriter::bridge(uintptr_t stub, uintptr_t low, uintptr_t high, bool has_operand) {
  if (within_reach(stub, low, high)) return stub;
  const uintptr_t thunk = start();
  // A stub has no endbr64, and the address that this jump reads cannot be written.
  if (has_operand) emit("\xf2");  // bnd, which only tells the unwinder that %rcx is pushed
  emit(bytes_of(kPlainBridgeByte));
  emit("\xff\x25\0\0\0\0"sv);  // jmp *0(%rip)
  emit(bytes_of(stub));
  return thunk;
}

uintptr_t ThunkWriter::entry(uintptr_t operand, uintptr_t stub) {
  const uintptr_t thunk = start();
  emit(kPushRcx);
  emit(kMoveToRcx);
  emit(bytes_of(operand));
  emit_relative(kJump, stub);
  return thunk;
}

uintptr_t ThunkWriter::tail(const TailJump& jump, uintptr_t stub) {
  const uintptr_t thunk = start();
  if (jump.condition >= 0) {
    // The stub changes the flags. So the thunk tests the condition first, and makes the jump
    // itself.
    const char unless_taken[] = {0x0f, static_cast<char>(0x80 | (jump.condition ^ 1))};
    emit_relative(bytes_of(unless_taken), jump.start);
    emit("\xe8\x05\0\0\0"sv);  // call past the next
    emit_relative(kJump, jump.target);
  }
  emit(kPushRcx);
  if (jump.kind == TailJump::kIndirect) {
    // mov operand, %rcx
    const char opcode[] = {static_cast<char>(0x48 | (jump.rex & 3)), '\x8b',
                           static_cast<char>((jump.operand[0] & 0xc7) | 1 << 3)};
    emit(bytes_of(opcode));
    emit(ftrace::tail(jump.operand, 1));
  } else if (jump.kind == TailJump::kThroughSlot) {
    emit_relative("\x48\x8b\x0d", jump.address);  // mov slot(%rip), %rcx
  } else {
    emit(kMoveToRcx);
    emit(bytes_of(jump.address));
  }
  if (jump.unbound != 0) {
    emit("\x48\x3b\x0d\x0e\0\0\0"sv);  // cmp unbound(%rip), %rcx: it lies after the jmp
    emit("\x75\x07");                  // jne past the next
    emit("\x48\xc7\xc1");              // mov $kAnyTarget, %rcx
    emit(bytes_of(static_cast<int32_t>(kAnyTarget)));
  }
  emit_relative(kJump, stub);
  if (jump.unbound != 0) emit(bytes_of(jump.unbound));
  return thunk;
}

}  // namespace ftrace
