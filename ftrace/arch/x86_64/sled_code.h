// The bytes of sleds, and the order in which to change them while other threads run through them.
//
// A change has three steps, with every core serialised in between. The first and the last write
// only the sled's head, in one store that cannot straddle a cache line. The second writes bytes
// that mean nothing while the head is neutral. So a thread always finds a whole instruction.
// Where no thread can be running the code yet, one write of whole_sled() does instead.
//
//                 off               1. neutral head    2. body            3. head
//   kNop          0f 1f 44 00 00    A9 1f 44 00 00     a9 RR RR RR RR     E8 rr rr rr rr
//                 nopl              test $n, %eax                         call
//   kMarker       0f 1f 44 00 08    the same, but it ends as a jmp
//   kReturnSite   0f 1f 44 00 10    the same as kNop
//   kXrayJump     eb 09 nop9        EB 09 ...          eb 09 RR RR RR NOP6  E8 RR rr rr rr nop6
//   kXrayBranch   the same, but it ends as a jmp: the red zone is live if the branch after it fails
//   kXrayReturn   c3 nop10          C3 ...             c3 RR RR RR RR C3  E8 rr rr rr rr c3
//
// `test` changes the flags, which are dead at those sleds. Turning off goes through the same steps;
// clang's sleds stop after the first, because a thread in a stub has yet to return into their body.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/base/bytes.h"

namespace ftrace {

enum class SledShape : uint8_t { kNop, kMarker, kReturnSite, kXrayJump, kXrayBranch, kXrayReturn };

inline constexpr size_t kSledBytes = 5;
inline constexpr size_t kXraySledBytes = 11;
inline constexpr size_t kBranchMarkerBytes = 4;

constexpr size_t sled_bytes(SledShape shape) {
  return shape < SledShape::kXrayJump ? kSledBytes : kXraySledBytes;
}

// kBranchMarkerBytes if `code` starts with endbr64, else 0.
size_t branch_marker_bytes(std::string_view code);

// The condition code of the jcc that `code` starts with, or -1.
int branch_condition(std::string_view code);

// Whether `code` starts with such a sled, turned off.
bool has_shape(std::string_view code, SledShape shape);

// Whether the function at this address, which has an entry sled, has it turned on now.
inline bool is_entry_sled_on(uintptr_t function) {
  constexpr uint8_t kCall = 0xe8;
  constexpr uint8_t kBranchMarker = 0xf3;
  const auto* code = reinterpret_cast<const volatile uint8_t*>(function);
  return code[code[0] == kBranchMarker ? kBranchMarkerBytes : 0] == kCall;
}

// Where the instruction at this address leads, if it is a direct call, or else 0.
inline uintptr_t direct_call_target(uintptr_t address) {
  constexpr uint8_t kCall = 0xe8;
  return load<uint8_t>(address) == kCall ? address + kSledBytes + load<int32_t>(address + 1) : 0;
}

// All of a sled, for code that no thread can be running: a call that leads `distance` bytes on from
// its start, or the kNop if that is 0.
[[gnu::always_inline]] inline std::array<char, kSledBytes> whole_sled(int32_t distance) {
  if (distance == 0) return {'\x0f', '\x1f', '\x44', 0, 0};
  std::array<char, kSledBytes> call = {'\xe8'};
  store(&call[1], static_cast<int32_t>(distance - kSledBytes));
  return call;
}

enum class PatchStep { kNeutralise, kBody, kHead };

struct CodeChange {
  uint8_t offset;
  uint8_t size;  // 0 if the step has nothing to do
  char bytes[16];
};

// What `step` writes to make the sled at `code` lead `distance` bytes on from its start, or to turn
// it off if that is 0. A sled that is already on or off as wanted, wherever it leads, gets no
// change. Nor does one that holds a debugger's breakpoint.
CodeChange plan_change(const char* code, SledShape shape, int32_t distance, PatchStep step);

}  // namespace ftrace
