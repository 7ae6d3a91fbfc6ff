// The program's registers at a sled, as `ftracer` saves them on the stack.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/abi/value_plan.h"
#include "ftrace/arch/cpu.h"
#include "ftrace/base/bytes.h"

namespace ftrace::arch {

// An entry sled's call returns this far into its function at most. Before it there may be an
// endbr64, and a byte by which clang aligns the sled.
inline constexpr uintptr_t kEntrySledEnd = 10;

class Registers {
 public:
  // DWARF's numbers for the registers that a frame is found from.
  static constexpr uint32_t kFramePointer = 6;
  static constexpr uint32_t kStackPointer = 7;

  // Which stub the sled led to.
  uint64_t kind() const { return kind_; }
  // This is the same at a function's entry and at its exits.
  uintptr_t stack_pointer() const { return address_of(&sled_return_); }
  uintptr_t sled_return() const { return sled_return_; }
  // The function's own return address. It is only meaningful at an entry or an exit.
  uintptr_t return_address() const { return return_address_; }
  // `ftracer` opens its own frame directly below the rest.
  uintptr_t frame_pointer() const { return load<uintptr_t>(address_of(this) - sizeof(uintptr_t)); }

  // The words that hold integer and pointer arguments at an entry, and results at an exit.
  std::string_view arguments() const { return bytes_of(arguments_); }
  std::string_view results() const { return bytes_of(results_); }

  // A general register, as a value plan numbers them.
  uint64_t word(size_t index) const {
    return load<uint64_t>(address_of(this) + index * sizeof(uint64_t));
  }

  bool enters_signal_handler() const {
    return is_signal_frame(address_of(&return_address_), arguments_[1], arguments_[2]);
  }
  // In that case, the thread's state when the signal came.
  const ucontext_t& interrupted() const {
    return *reinterpret_cast<const ucontext_t*>(arguments_[2]);
  }

 private:
  uint64_t results_[2];    // rax, rdx
  uint64_t arguments_[6];  // rdi, rsi, rdx, rcx, r8, r9
  [[maybe_unused]] uint64_t r10_, r11_;
  uint64_t kind_;
  [[maybe_unused]] uint64_t rcx_;
  uint64_t sled_return_;
  uint64_t return_address_;
};

// As Registers::word(), for the vector and x87 registers, counted from kXmm0. They need no saving,
// because the runtime never changes them.
[[gnu::noinline]] inline uint64_t floating_point_word(size_t index) {
  constexpr size_t kVectorWords = value_plan::kSt0 - value_plan::kXmm0;
  constexpr size_t kFirstX87 = 4;
  constexpr size_t kFirstVector = 20;
  alignas(16) uint64_t saved[64];
  asm volatile("fxsave64 %0" : "=m"(saved));
  return saved[index < kVectorWords ? kFirstVector + index : kFirstX87 + index - kVectorWords];
}

// Where the argument in this position lies if all are of its kind, or with position 0 the result.
// It is a value plan's Register, or else minus its offset from the return address.
inline constexpr int kNoRegister = INT32_MIN;
inline int untyped_register(uint64_t position, bool is_floating) {
  const int index = static_cast<int>(position) - 1;
  if (is_floating) return index < 8 ? value_plan::kXmm0 + 2 * std::max(index, 0) : kNoRegister;
  return index < 0 ? value_plan::kRax : index < 6 ? value_plan::kRdi + index : 8 * (5 - index);
}

}  // namespace ftrace::arch
