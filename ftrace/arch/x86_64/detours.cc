#include "ftrace/arch/x86_64/detours.h"

#include "ftrace/arch/x86_64/sled_code.h"
#include "ftrace/arch/x86_64/thunks.h"
#include "ftrace/base/bytes.h"

namespace ftrace::arch {
namespace {

using namespace std::string_view_literals;

// At least four bytes of it.
bool starts_with_padding(std::string_view code) {
  if (has_prefix(code, "\xcc\xcc\xcc\xcc") || has_prefix(code, "\x90\x90\x90\x90")) return true;
  code = tail(code, code.find_first_not_of("\x66\x2e"));
  return code.size() >= 4 && has_prefix(code, "\x0f\x1f") && (code[2] & 0xc0) != 0;
}

}  // namespace

uintptr_t place_in_empty_function(std::string_view code) {
  code = tail(code, branch_marker_bytes(code));
  return has_prefix(code, "\xc3") && starts_with_padding(tail(code, 1)) ? address_of(code.data())
                                                                        : 0;
}

void encode_jump(uintptr_t from, uintptr_t to, std::span<char, kJumpBytes> out) {
  store(store(out.data(), '\xe9'), static_cast<int32_t>(to - from - kJumpBytes));
}

// mov slot(%rip), %rax;  jmp *field(%rax)
uintptr_t field_jumped_through(std::string_view code) {
  constexpr std::string_view kLoad = "\x48\x8b\x05";
  constexpr std::string_view kJump = "\xff\xa0";
  code = tail(code, branch_marker_bytes(code));
  const std::string_view second = tail(code, kLoad.size() + sizeof(int32_t));
  if (!has_prefix(code, kLoad) || !has_prefix(second, kJump) ||
      second.size() < kJump.size() + sizeof(int32_t))
    return 0;
  const uintptr_t slot = address_of(second.data()) + load<int32_t>(code.data() + kLoad.size());
  const auto structure = load<uintptr_t>(slot);
  return structure != 0 ? structure + load<int32_t>(second.data() + kJump.size()) : 0;
}

std::string_view thunk_unwind_rules() {
  // clang-format off
  static constexpr uint8_t kRules[] = {
      1, 0, 1, 0x78, 16,  // Version 1, no augmentation, factors of 1 and -8, and the column of %rip.
      0x0f, 18,           // DW_CFA_def_cfa_expression:
      0x77, 8,            //   %rsp + 8,
      0x80, 0, 0x94, 1,   //   and the byte at %rip.
      0x12, 0x08, ThunkWriter::kPushByte, 0x2e,         // If that is neither the one
      0x16, 0x08, ThunkWriter::kPlainBridgeByte, 0x2e,  // nor the other,
      0x1a, 0x33, 0x24, 0x22,                           // add 8.
      0x90, 1,            // The return address lies just below.
  };
  // clang-format on
  return bytes_of(kRules);
}

}  // namespace ftrace::arch
