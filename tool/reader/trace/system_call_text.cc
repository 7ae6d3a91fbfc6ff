#include "tool/reader/trace/system_call_text.h"

#include "ftrace/base/bytes.h"
#include "tool/reader/trace/value_text.h"
#include "tool/reader/trace/values.h"

namespace ftrace::reader {
namespace {

// Removes and returns what follows the last `separator`, which it removes too.
std::optional<std::string_view> take_last(std::string_view& text, std::string_view separator) {
  const size_t at = text.rfind(separator);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view last = text.substr(at + separator.size());
  text = text.substr(0, at);
  return last;
}

}  // namespace

std::optional<LoggedSystemCall> parse_system_call(std::string_view text) {
  if (!text.ends_with('>')) return std::nullopt;
  text.remove_suffix(1);
  std::optional<std::string_view> remark = take_last(text, " <");
  std::optional<std::string_view> outcome = take_last(text, ") = ");
  const size_t name_bytes = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_");
  if (!remark || !outcome || name_bytes == 0 || !tail(text, name_bytes).starts_with('(')) {
    return std::nullopt;
  }
  LoggedSystemCall call = {.function = std::string(kSystemCallPrefix).append(take_field(text, '(')),
                           .values = {},
                           .is_unfinished = remark == kUnfinished,
                           .is_resumed = remark->starts_with(kResumed)};
  if (!call.is_unfinished) {
    add_value(call.values, kResultSlot, take_field(*outcome, ' '));
    if (!outcome->empty()) add_value(call.values, kErrorSlot, *outcome);
    add_value(call.values, kDurationSlot, tail(*remark, call.is_resumed ? kResumed.size() : 0));
  }
  for (uint8_t slot = 1; slot < kResultSlot && !text.empty(); slot++) {
    add_value(call.values, slot, take_item(text, true));
  }
  return call;
}

}  // namespace ftrace::reader
