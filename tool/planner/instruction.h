// What the planner keeps of each x86-64 instruction. Only instruction.cc knows the decoder.
#pragma once

#include <cstdint>
#include <string_view>

#include "tool/planner/elf_module.h"

namespace ftrace::planner {

struct Instruction {
  enum Kind : uint8_t {
    kPlain,
    kNop,
    kBranchMarker,  // endbr64
    kCall,
    kIndirectCall,
    kJump,
    kBranch,       // jcc
    kShortBranch,  // loop, jrcxz and xbegin, which have no other form
    kIndirectJump,
    kReturn,
    kSystemCall,
    kBreakpoint,   // int3, which is also padding
    kTrap,         // ud2, hlt and int
    kImplausible,  // No program has it, so this is data.
  };

  // What `target` is, for an instruction with a memory operand.
  enum Operand : uint8_t {
    kNone,
    kRelativeAddress,  // lea target(%rip)
    kRelativeMemory,   // any other use of target(%rip)
    kDisplacement,     // target(,%index,8) and the like
  };

  Address address;
  Address target;
  uint32_t constant;  // Its immediate, if that is wide enough to be an address.
  uint8_t size;
  Kind kind;
  uint8_t field;  // Where its displacement from %rip is, or for a jcc its condition.
  // The six status flags, a bit for each.
  uint8_t reads_flags;
  uint8_t writes_flags;
  Operand operand : 3;
  bool uses_stack_pointer : 1;  // in the address of its memory operand
  bool uses_red_zone : 1;
  bool is_frameless : 1;  // The CFA is rsp+8 before it.
  bool must_stay : 1;

  Range range() const { return {address, end()}; }
  Address end() const { return address + size; }
  bool is_relative() const { return operand == kRelativeAddress || operand == kRelativeMemory; }
  bool is_call() const { return kind == kCall || kind == kIndirectCall; }
  bool is_direct_jump() const { return kind == kJump || kind == kBranch || kind == kShortBranch; }
  bool is_padding() const { return kind == kNop || kind == kBreakpoint; }
  bool never_goes_on() const { return kind == kJump || kind == kIndirectJump || kind == kReturn; }
  // It surely goes on to the next one, unless it branches.
  bool goes_on() const { return !never_goes_on() && !is_call() && kind < kBreakpoint; }
  bool can_move() const {
    return !must_stay && (kind == kPlain || kind == kNop || kind == kBranch || never_goes_on());
  }
};

inline constexpr uint8_t kAllFlags = 0x3f;

// False if `bytes` do not start with an instruction.
bool decode(std::string_view bytes, Address address, Instruction& instruction);

// A general register, of any width, by its number.
using Register = int8_t;
inline constexpr Register kNoRegister = -1;
inline constexpr Register kRax = 0;

// What an instruction does to the general registers, as far as following a jump's target needs.
struct Effect {
  enum Kind : uint8_t {
    kOther,
    kLoadPointer,  // destination = 8 bytes of memory
    kLoadOffset,   // destination = 4 bytes of memory
    kAddress,      // destination = a fixed address
    kConstant,     // destination = constant
    kCopy,         // destination = source
    kChoice,       // destination = either itself, or source, or 8 bytes of memory if that is none
    kSum,          // destination = base + source
    kExtend,       // destination = the low half of source, with its sign
    kUnmangle,     // The last step in decoding one of glibc's guarded pointers.
  };

  Kind kind = kOther;
  Register source = kNoRegister;  // Also the operand of a jump through a register.
  // Of a memory operand.
  Register base = kNoRegister;
  Register index = kNoRegister;
  uint8_t scale = 0;
  int64_t constant = 0;
  uint16_t written = 0;  // A bit for each register.

  bool writes(Register number) const { return (written >> number & 1) != 0; }
};

// `bytes` must start with an instruction.
Effect effect_of(std::string_view bytes);

// Where the ModRM byte of an indirect call or jump is.
size_t modrm_offset(std::string_view bytes);

}  // namespace ftrace::planner
