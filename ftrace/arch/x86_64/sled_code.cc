#include "ftrace/arch/x86_64/sled_code.h"

#include "ftrace/base/bytes.h"

namespace ftrace {
namespace {

using namespace std::string_view_literals;

constexpr char kCall = '\xe8';
constexpr char kJump = '\xe9';

struct Encoding {
  std::string_view off;      // how it starts when off
  std::string_view neutral;  // the head while the body changes
  char opcode;
  std::string_view after;  // what follows the call or jump
};

Encoding encoding_of(SledShape shape) {
  switch (shape) {
    case SledShape::kNop:
      return {"\x0f\x1f\x44\x00\x00"sv, "\xa9", kCall, ""};
    case SledShape::kMarker:
      return {"\x0f\x1f\x44\x00\x08"sv, "\xa9", kJump, ""};
    case SledShape::kReturnSite:
      return {"\x0f\x1f\x44\x00\x10"sv, "\xa9", kCall, ""};
    case SledShape::kXrayJump:
    case SledShape::kXrayBranch:
      return {"\xeb\x09", "\xeb\x09", shape == SledShape::kXrayJump ? kCall : kJump,
              "\x66\x0f\x1f\x44\x00\x00"sv};
    case SledShape::kXrayReturn:
      break;
  }
  return {"\xc3", "\xc3", kCall, "\xc3"};
}

CodeChange change_of(size_t offset, std::string_view bytes) {
  CodeChange change = {static_cast<uint8_t>(offset), static_cast<uint8_t>(bytes.size()), {}};
  store_text(change.bytes, bytes);
  return change;
}

}  // namespace

size_t branch_marker_bytes(std::string_view code) {
  return has_prefix(code, "\xf3\x0f\x1e\xfa") ? kBranchMarkerBytes : 0;
}

int branch_condition(std::string_view code) {
  if (code.size() < 2) return -1;
  if ((code[0] & 0xf0) == 0x70) return code[0] & 15;
  return code[0] == 0x0f && (code[1] & 0xf0) == 0x80 ? code[1] & 15 : -1;
}

bool has_shape(std::string_view code, SledShape shape) {
  // A two-byte head is one store only at an even address, which clang sees to.
  const Encoding encoding = encoding_of(shape);
  return address_of(code.data()) % encoding.neutral.size() == 0 &&
         code.size() >= sled_bytes(shape) && has_prefix(code, encoding.off);
}

CodeChange plan_change(const char* code, SledShape shape, int32_t distance, PatchStep step) {
  const Encoding encoding = encoding_of(shape);
  const std::string_view now(code, sled_bytes(shape));
  const size_t head_bytes = encoding.neutral.size();

  char on[kXraySledBytes] = {encoding.opcode};
  char* end = store(on + 1, static_cast<int32_t>(distance - kSledBytes));
  end = store_text(end, encoding.after);
  const std::string_view wanted = distance != 0 ? std::string_view(on, end - on) : encoding.off;
  if (step == PatchStep::kNeutralise) {
    const bool must_change =
        distance != 0 ? has_prefix(now, encoding.off) : now[0] == encoding.opcode;
    return must_change ? change_of(0, encoding.neutral) : CodeChange{};
  }
  if (!has_prefix(now, encoding.neutral)) return {};
  return step == PatchStep::kBody ? change_of(head_bytes, tail(wanted, head_bytes))
                                  : change_of(0, head(wanted, head_bytes));
}

}  // namespace ftrace
