#include "ftrace/format/values.h"

#include "ftrace/base/bytes.h"

namespace ftrace {
namespace {

constexpr std::string_view kEllipsis = "...";

// Adds as much of the text as fits before `limit`, escaped.
[[gnu::noinline]] void append(char*& end, char* limit, std::string_view text) {
  end += escape_text(text, {end, limit});
}

}  // namespace

std::optional<Value> take_value(std::string_view& values) {
  if (values.size() < sizeof(ValueHead)) return std::nullopt;
  const auto value = load<ValueHead>(values.data());
  const std::string_view rest = tail(values, sizeof value);
  if (value.kind == ValueKind::kNone || value.bytes > rest.size()) return std::nullopt;
  values = tail(rest, value.bytes);
  return Value{value.slot, value.kind == ValueKind::kText ? head(rest, value.bytes) : "?"};
}

std::optional<std::string_view> find_value(std::string_view values, uint8_t slot) {
  std::optional<std::string_view> found;
  while (const std::optional<Value> value = take_value(values)) {
    if (value->slot == slot) found = value->text;
  }
  return found;
}

std::string_view system_call_text(std::string_view name, std::string_view values,
                                  std::string_view remark, std::span<char, kMaxNameBytes> out,
                                  size_t limit) {
  // The longest escape or character fits this much, so text that was cut reaches past `limit`.
  constexpr size_t kSlack = 8;
  char* end = out.data();
  char* const cut = end + limit;
  append(end, cut + kSlack, name);
  append(end, cut + kSlack, "(");
  for (uint8_t slot = 1; slot < kResultSlot; slot++) {
    const std::optional<std::string_view> argument = find_value(values, slot);
    if (!argument) break;
    if (slot != 1) append(end, cut + kSlack, ", ");
    append(end, cut + kSlack, *argument);
  }
  if (end > cut) {
    for (end = cut; (*end & 0xc0) == 0x80;) end--;
    end = store_text(end, kEllipsis);
  }
  char* const last = out.data() + out.size();
  append(end, last, ") = ");
  append(end, last, find_value(values, kResultSlot).value_or("?"));
  if (const std::optional<std::string_view> error = find_value(values, kErrorSlot)) {
    append(end, last, " ");
    append(end, last, *error);
  }
  if (!remark.empty()) {
    append(end, last, " <");
    append(end, last, remark);
    append(end, last, ">");
  }
  return {out.data(), end};
}

}  // namespace ftrace
