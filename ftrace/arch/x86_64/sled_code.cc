#include "ftrace/arch/x86_64/sled_code.h"

#include <initializer_list>

#include "ftrace/base/bytes.h"

namespace ftrace {
namespace {

constexpr uint8_t kCall = 0xe8;
constexpr uint8_t kJump = 0xe9;

// A few bytes of code as a number, the first of them lowest, because start-up compares many.
struct Bytes {
  constexpr Bytes(std::initializer_list<uint8_t> list) : size(list.size()) {
    for (size_t i = list.size(); i-- > 0;) bits = bits << 8 | list.begin()[i];
  }

  bool begin(uint64_t code) const { return (code ^ bits) << (64 - 8 * size) == 0; }

  uint64_t size : 8;
  uint64_t bits : 56 = 0;
};

struct Encoding {
  Bytes off;      // how it starts when off
  Bytes neutral;  // the head while the body changes
  Bytes after;    // what follows the call or jump
  uint8_t opcode;
};

constexpr Bytes kXrayRest = {0x66, 0x0f, 0x1f, 0x44, 0, 0};

// In the order of SledShape.
constexpr Encoding kEncodings[] = {{{0x0f, 0x1f, 0x44, 0, 0}, {0xa9}, {}, kCall},
                                   {{0x0f, 0x1f, 0x44, 0, 0x08}, {0xa9}, {}, kJump},
                                   {{0x0f, 0x1f, 0x44, 0, 0x10}, {0xa9}, {}, kCall},
                                   {{0xeb, 0x09}, {0xeb, 0x09}, kXrayRest, kCall},
                                   {{0xeb, 0x09}, {0xeb, 0x09}, kXrayRest, kJump},
                                   {{0xc3}, {0xc3}, {0xc3}, kCall}};

static_assert(std::size(kEncodings) == static_cast<size_t>(SledShape::kXrayReturn) + 1);

[[gnu::always_inline]] inline uint64_t first_bytes(const char* sled) {
  return load<uint32_t>(sled) | uint64_t{load<uint8_t>(sled + 4)} << 32;
}

}  // namespace

size_t branch_marker_bytes(std::string_view code) {
  constexpr uint32_t kEndbr64 = 0xfa1e0ff3;
  const bool has_one = code.size() >= kBranchMarkerBytes && load<uint32_t>(code.data()) == kEndbr64;
  return has_one ? kBranchMarkerBytes : 0;
}

int branch_condition(std::string_view code) {
  if (code.size() < 2) return -1;
  if ((code[0] & 0xf0) == 0x70) return code[0] & 15;
  return code[0] == 0x0f && (code[1] & 0xf0) == 0x80 ? code[1] & 15 : -1;
}

bool has_shape(std::string_view code, SledShape shape) {
  // A two-byte head is one store only at an even address, which clang sees to.
  const Encoding& encoding = kEncodings[static_cast<size_t>(shape)];
  return (address_of(code.data()) & (encoding.neutral.size - 1)) == 0 &&
         code.size() >= sled_bytes(shape) && encoding.off.begin(first_bytes(code.data()));
}

CodeChange plan_change(const char* code, SledShape shape, int32_t distance, PatchStep step) {
  const Encoding& encoding = kEncodings[static_cast<size_t>(shape)];
  const uint64_t now = first_bytes(code);
  const size_t head_bytes = encoding.neutral.size;
  CodeChange change = {0, static_cast<uint8_t>(head_bytes), {}};
  if (step == PatchStep::kNeutralise) {
    const bool must_change =
        distance != 0 ? encoding.off.begin(now) : static_cast<uint8_t>(now) == encoding.opcode;
    if (!must_change) change.size = 0;
    store(change.bytes, uint64_t{encoding.neutral.bits});
    return change;
  }
  const uint64_t on = encoding.opcode | uint64_t{static_cast<uint32_t>(distance - kSledBytes)} << 8;
  if (step == PatchStep::kBody) {
    change.offset = head_bytes;
    change.size =
        (distance != 0 ? kSledBytes + encoding.after.size : encoding.off.size) - head_bytes;
  }
  store(change.bytes, (distance != 0 ? on : encoding.off.bits) >> 8 * change.offset);
  store(change.bytes + kSledBytes - change.offset, uint64_t{encoding.after.bits});
  if (!encoding.neutral.begin(now)) change.size = 0;
  return change;
}

}  // namespace ftrace
