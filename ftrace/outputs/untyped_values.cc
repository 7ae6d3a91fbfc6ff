#include "ftrace/outputs/untyped_values.h"

#include "ftrace/format/call_values.h"
#include "ftrace/format/units.h"

namespace ftrace {

using namespace value_plan;

namespace {

constexpr size_t kMostArguments = 12;

// Each part has room for the longest that it can be.
struct Room {
  Step entry[3 * kMostArguments + 1];
  Step exit[3];
  char description[16 * (kMostArguments + 2)];
};

[[gnu::noinline]] char* put_piece(char* out, PieceKind kind, std::string_view bytes = {}) {
  return store_text(store(out, PieceHead{kind, 0, static_cast<uint16_t>(bytes.size())}), bytes);
}

// It is 0 for anything but a format's letter.
PieceKind kind_of(std::string_view format) {
  using enum PieceKind;
  static constexpr PieceKind kKinds[] = {kSigned, kUnsigned, kHex, kCharacter, kFloat, kString};
  const size_t index = format.size() == 1 ? std::string_view("duxcfs").find(format[0]) : SIZE_MAX;
  return index < std::size(kKinds) ? kKinds[index] : PieceKind{};
}

// The N of argN, 0 for the result, and otherwise -1.
int position_of(std::string_view name) {
  if (name == "result") return 0;
  const bool is_argument = has_prefix(name, "arg") && name.size() <= sizeof "arg9";
  const uint64_t position = is_argument ? parse_count(tail(name, 3)).value_or(0) : 0;
  return position != 0 ? static_cast<int>(position) : -1;
}

Step* put_steps(Step* step, int place, PieceKind kind) {
  if (place >= 0) {
    *step = {Op::kRegister, 0, static_cast<uint8_t>(place), 0, 0};
  } else {
    *step++ = {Op::kStack, 0, 0, 0, -place};
    *step = {Op::kLoad, 0, sizeof(uint64_t), 0, 0};
  }
  if (kind == PieceKind::kSigned) (++step)->op = Op::kGuessSign;
  if (kind == PieceKind::kString) {
    (++step)->op = Op::kPutString;
  } else {
    step->put = kind == PieceKind::kCharacter ? 1 : sizeof(uint64_t);
  }
  return step + 1;
}

}  // namespace

bool plan_by_position(std::span<const ValueFlag> flags, uint64_t chosen, Arena& arena,
                      values::FunctionValues& values) {
  Room* const room = arena.allocate<Room>();
  if (room == nullptr) return false;
  Step* step = room->entry;
  char* end = room->description;
  size_t arguments = 0;
  PieceKind result = {};
  bool has_all = true;
  for (const ValueFlag* flag = flags.data(); chosen != 0; chosen >>= 1, flag++) {
    if ((chosen & 1) == 0) continue;
    std::string_view format = flag->rest();
    const std::string_view name = take_field(format, '/');
    const PieceKind kind = flag->kind == FlagKind::kValue ? kind_of(format) : PieceKind{};
    const int position = kind != PieceKind{} ? position_of(name) : -1;
    const int place = arch::untyped_register(position, kind == PieceKind::kFloat);
    if (position == 0) {
      result = kind;
    } else if (position > 0 && place != arch::kNoRegister && arguments++ < kMostArguments) {
      values.entry = room->entry;
      step = put_steps(step, place, kind);
      end = put_piece(put_piece(end, PieceKind::kName, name), kind);
    } else {
      has_all = false;
    }
  }
  if (result != PieceKind{}) {
    values.exit = room->exit;
    put_steps(room->exit, arch::untyped_register(0, result == PieceKind::kFloat), result);
    end = put_piece(put_piece(put_piece(end, PieceKind::kResults), PieceKind::kName, "result"),
                    result);
  }
  values.description = {room->description, end};
  return has_all;
}

}  // namespace ftrace
