#include "ftrace/program/unwind_entry.h"

#include <iterator>

#include "ftrace/arch/code.h"
#include "ftrace/base/leb128.h"

namespace ftrace {
namespace {

// DWARF's call frame instructions. The last three hold an operand in their low six bits.
enum Instruction : uint8_t {
  kNop = 0x00,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefine = 0x0c,
  kDefineRegister = 0x0d,
  kDefineOffset = 0x0e,
  kArgumentBytes = 0x2e,
  kAdvance = 0x40,
  kSaveRegister = 0x80,
  kRestoreRegister = 0xc0,
};

// It reads zeros past the end.
struct Reader {
  uint32_t byte() { return at < end ? static_cast<uint8_t>(*at++) : 0; }
  uint32_t leb128() {
    return read_leb128<uint32_t>([this] { return byte(); });
  }

  const char* at;
  const char* end;
};

}  // namespace

FrameRule UnwindEntry::rule_at(uintptr_t address, FrameRule at_entry) const {
  constexpr FrameRule kNoRule = {FrameRule::kUnknown, 0};
  if (rest.empty()) return kNoRule;
  Reader reader = {rest.begin(), rest.end()};
  for (uint32_t skipped = reader.byte(); skipped != 0; skipped--) reader.byte();
  FrameRule rules[4] = {at_entry};
  FrameRule* rule = rules;
  for (uintptr_t place = function; place <= address && reader.at < reader.end;) {
    const uint32_t code = reader.byte();
    if (code == kNop) continue;
    if (code >= kSaveRegister || code == kArgumentBytes) {
      const uint32_t words = code < kRestoreRegister ? reader.leb128() : 0;
      if (code % kAdvance == arch::Registers::kFramePointer) rule->saved_frame_pointer = words;
    } else if (code >= kAdvance) {
      place += code - kAdvance;
    } else if (code >= kAdvance1 && code <= kAdvance4) {
      for (uint32_t bit = 0; bit < 8U << (code - kAdvance1); bit += 8)
        place += reader.byte() << bit;
    } else if (code >= kDefine && code <= kDefineOffset) {
      if (code != kDefineOffset) rule->dwarf_register = reader.leb128();
      if (code != kDefineRegister) rule->offset = reader.leb128();
    } else if (code == kRememberState && rule + 1 != std::end(rules)) {
      rule[1] = rule[0];
      rule++;
    } else if (code == kRestoreState && rule != rules) {
      rule--;
    } else {
      return kNoRule;
    }
  }
  return *rule;
}

}  // namespace ftrace
