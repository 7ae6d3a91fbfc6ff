// Thunks: the few instructions between a sled and a stub. They lie near their module, within reach
// of a sled's 32-bit call, and give the stub its operand, so that it looks nothing up:
//
//   push %rcx;  mov $operand, %rcx;  jmp stub
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "ftrace/base/segments.h"

namespace ftrace {

// Stands for a tail call's target when the jump goes through a slot that is not yet bound.
inline constexpr uintptr_t kAnyTarget = UINTPTR_MAX;

// The jump that follows a tail sled.
struct TailJump {
  enum Kind : uint8_t {
    kUnknown,
    kDirect,       // to `address`
    kThroughSlot,  // to what the word at `address` holds: the PLT, or jmp *slot(%rip)
    kIndirect,     // to what `operand` yields
  };

  Kind kind;
  int8_t condition;  // of a conditional jump; else -1
  uintptr_t start;   // of the instruction
  uintptr_t target;  // encoded in the instruction, if any
  uint8_t rex;
  uintptr_t address;
  uintptr_t unbound;         // what a lazily bound slot holds before its first use; else 0
  std::string_view operand;  // the ModRM byte and what follows it
};

// The jump lies in `holder`, which is `image` or its trampolines.
TailJump decode_tail_jump(const Segments& image, const Segments& holder, uintptr_t address);

class ThunkWriter {
 public:
  static constexpr size_t kEntryBytes = 16;
  static constexpr size_t kTailBytes = 64;  // at most
  static constexpr size_t kBridgeBytes = 16;
  // An instruction that begins with one of these has the return address on top of the stack. At any
  // other, %rcx has been pushed. The thunks of conditional jumps do not keep to this.
  static constexpr char kPushByte = 0x51;
  static constexpr char kPlainBridgeByte = 0x3e;  // notrack

  // Writes into `buffer` the code that will run at `address`.
  ThunkWriter(std::span<char> buffer, uintptr_t address) : buffer_(buffer), address_(address) {}

  // Each returns the address to call. `stub` in the last two comes from bridge().

  // A way to `stub` that any address in [low, high) reaches with 32 bits: itself, or a jump to it.
  uintptr_t bridge(uintptr_t stub, uintptr_t low, uintptr_t high, bool has_operand);
  uintptr_t entry(uintptr_t operand, uintptr_t stub);
  // The operand is the jump's target, or kAnyTarget while its slot is not yet bound. The thunk
  // of a conditional jump is not called but jumped to, and it jumps on.
  uintptr_t tail(const TailJump& jump, uintptr_t stub);

  std::string_view code() const { return {buffer_.data(), size_}; }

 private:
  uintptr_t start();
  uintptr_t here() const { return address_ + size_; }
  void emit(std::string_view bytes);
  void emit_relative(std::string_view opcode, uintptr_t target);

  std::span<char> buffer_;
  uintptr_t address_;
  size_t size_ = 0;
};

// Whether a 32-bit displacement leads from anywhere in [low, high) to `address`.
bool within_reach(uintptr_t address, uintptr_t low, uintptr_t high);

}  // namespace ftrace
