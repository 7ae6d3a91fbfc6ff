// Redirects the calls of a libc's bare wrapper of a system call to a function of ours, by a jump
// over its first instruction:
//
//   before    [endbr64]  mov $number, %eax    syscall ...
//   after     [endbr64]  jmp ours             syscall ...
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ftrace/arch/x86_64/sled_code.h"
#include "ftrace/base/bytes.h"

namespace ftrace {

// The name of glibc's loader, both as a file and as its DT_SONAME.
inline constexpr std::string_view kLoaderName = "ld-linux-x86-64.so.2";

struct Diversion {
  static constexpr size_t kBytes = 5;

  // `code` starts at the wrapper. The result is empty if the wrapper's code has another shape.
  static std::optional<Diversion> find(std::string_view code, int32_t number) {
    code = tail(code, branch_marker_bytes(code));
    if (head(tail(code, kBytes), 2) != "\x0f\x05") return std::nullopt;
    const uintptr_t address = address_of(code.data());
    const auto operand = load<int32_t>(address + 1);
    if (code[0] == '\xb8' && operand == number) return Diversion{address, 0};
    if (code[0] == '\xe9') return Diversion{address, address + kBytes + operand};
    return std::nullopt;
  }

  std::array<char, kBytes> jump_to(uintptr_t target) const {
    std::array<char, kBytes> jump = {'\xe9'};
    store(&jump[1], static_cast<int32_t>(target - address - kBytes));
    return jump;
  }

  uintptr_t address;
  // If a plan's jump was there already, where that led. It serves as the wrapper now.
  uintptr_t trampoline;
};

}  // namespace ftrace
