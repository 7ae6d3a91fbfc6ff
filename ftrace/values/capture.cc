#include "ftrace/values/capture.h"

#include <algorithm>
#include <utility>

#include "ftrace/base/host.h"
#include "ftrace/base/runtime_text.h"
#include "ftrace/base/text.h"
#include "ftrace/format/call_values.h"
#include "ftrace/format/names/glob.h"

namespace ftrace::values {

using namespace value_plan;

namespace {

constexpr size_t kStringHeadBytes = 2;
constexpr size_t kLargestNumber = 1 + kWidestNumber;

char* put_number(char* out, uint64_t value, uint8_t bytes) {
  store(store(out, bytes), value);
  return out + 1 + bytes;
}

char* end_string(char* out, size_t size, bool is_cut) {
  out[0] = static_cast<char>(is_cut ? kCutString : kWholeString);
  out[1] = static_cast<char>(size);
  return out + kStringHeadBytes + size;
}

template <typename T>
uint8_t outcome_of(T a, T b) {
  return a < b ? kLess : a == b ? kEqual : kGreater;
}

// If the string was cut short, a test passes only if it would pass whatever the rest of the string
// is.
[[gnu::cold, gnu::noinline]] bool passes(const char* datum, uint8_t outcomes,
                                         std::string_view constant) {
  const auto tag = static_cast<uint8_t>(datum[0]);
  if (tag < kWholeString) return false;
  const bool is_cut = tag == kCutString;
  const std::string_view text(datum + kStringHeadBytes, static_cast<uint8_t>(datum[1]));
  if (outcomes == kMatchesGlob) {
    return glob_matches(constant, text) &&
           (!is_cut || (constant.ends_with('*') && !constant.ends_with("\\*")));
  }
  if (is_cut && constant.size() > text.size() && has_prefix(constant, text)) return false;
  const int order = text.compare(constant);
  return (outcome_of(order == 0 && is_cut ? 1 : order, 0) & outcomes) != 0;
}

}  // namespace

// One byte more than fits is read, which tells a string that ends there from one that goes on.
char* Capture::put_string(char* out, size_t room, uintptr_t address, uint64_t most, Op op) {
  const long result = memory_.read(reader_, address, out + kStringHeadBytes,
                                   std::min(most, room + 1), op != Op::kPutBytes);
  if (result == ProgramMemory::kUnreadable) return put_number(out, address, sizeof address);
  const size_t size = result < 0 ? ProgramMemory::kUnreadable - result : result;
  return end_string(out, std::min(size, room), result < 0 || size > room);
}

// After a tail jump, the return address is that of a call to another function. The line of the jump
// is not known then. Nor is that of a call which one of our interposers has passed on.
[[gnu::cold, gnu::noinline]] char* Capture::put_caller(char* out, size_t room) {
  const uintptr_t address = in_own_function(registers_.return_address());
  if (is_in_runtime(address)) return store(out, kUnknownDatum);
  const KnownModule* known = memory_.module_at(address);
  if (known != nullptr && known->plan != nullptr) {
    const std::span lines = all(*known->plan, known->plan->lines);
    const auto after = std::ranges::lower_bound(lines, address - known->bias, {}, &Line::address);
    if (after != lines.begin() && after[-1].line != 0) {
      const ftrace::Function* callee =
          known->module->function_at(direct_call_target(registers_.return_address() - kSledBytes));
      if (callee != nullptr && callee->symbol_hash != function_.symbol_hash)
        return store(out, kUnknownDatum);
      Text text({out + kStringHeadBytes, room + 1});
      text << reinterpret_cast<const char*>(known->plan) + after[-1].file << ":" << after[-1].line;
      return end_string(out, text.view().size(), text.full());
    }
  }
  return put_number(out, address, sizeof address);
}

char* Capture::run(const Step* step, char* const start) {
  char* out = start;
  uint64_t a = 0;
  uint64_t b = 0;
  bool has_failed = false;
  char* latest = out;
  for (; step->op != Op::kEnd; step++) {
    const auto [op, put, x, y, c] = *step;
    const size_t left = start + kMaxValuesBytes - out;
    if (left < kLargestNumber) break;
    // A string leaves half of the room to the values after it.
    const size_t room = std::min(left / 2, kMaxStringBytes);
    const bool is_put = op >= Op::kPutWide && op <= Op::kPutCaller;
    if (is_put || put != 0) latest = out;
    if (has_failed && (is_put || op >= Op::kTestSigned)) {
      out = is_put ? store(out, kUnknownDatum) : out;
      has_failed = false;
      continue;
    }
    switch (op) {
      case Op::kRegister:
        a = x < kXmm0 ? registers_.word(x) : arch::floating_point_word(x - kXmm0);
        break;
      case Op::kStack:
        a = arch::return_slot(registers_.stack_pointer());
        [[fallthrough]];
      case Op::kAdd:
        a += c;
        break;
      case Op::kConstant:
        a = load<uint64_t>(++step);
        break;
      case Op::kLoad: {
        uint64_t word = 0;
        has_failed = has_failed ||
                     memory_.read(reader_, a + c, reinterpret_cast<char*>(&word), x, false) < 0;
        a = word;
        break;
      }
      case Op::kBits:
        a = a >> x << (64 - y);
        a = c != 0 ? static_cast<int64_t>(a) >> (64 - y) : a >> (64 - y);
        break;
      case Op::kGuessSign:
        if (a >> 32 == 0) a = static_cast<int32_t>(a);
        break;
      case Op::kKeep:
        b = a;
        break;
      case Op::kSkipIfZero:
        step += a == 0 ? c : 0;
        break;
      case Op::kPutWide:
        store(out + 1 + sizeof b, a);
        out = put_number(out, b, x);
        break;
      case Op::kPutString:
      case Op::kPutStringUpTo:
      case Op::kPutBytes:
        out = put_string(out, room, a, op == Op::kPutString ? UINT64_MAX : b, op);
        break;
      case Op::kPutCaller:
        out = put_caller(out, room);
        break;
      case Op::kOrderFloat: {
        const int spare = x == 4 ? 32 : 0;
        const uint64_t magnitude = a << spare << 1 >> 1 >> spare;
        has_failed |= magnitude > (x == 4 ? 0x7f80'0000 : 0x7ff0'0000'0000'0000);
        a = static_cast<int64_t>(a << spare) < 0 ? -magnitude : magnitude;
        break;
      }
      case Op::kTestSigned:
        has_passed_ |= (outcome_of<int64_t>(a, b) & x) != 0;
        break;
      case Op::kTestUnsigned:
        has_passed_ |= (outcome_of(a, b) & x) != 0;
        break;
      case Op::kTestText:
        out = latest;
        has_passed_ |= passes(latest, x, {plan_ + c, y});
        break;
      case Op::kAnd:
        if (!std::exchange(has_passed_, false)) return out;
        break;
      default:
        has_failed = true;
        break;
    }
    if (put != 0) out = put_number(out, a, std::exchange(has_failed, false) ? 0 : put);
  }
  return out;
}

}  // namespace ftrace::values
