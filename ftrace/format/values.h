// A call's values: the payload of a recording's kValues record, and the text that the log makes of
// a system call's. docs/recording-format.md specifies the record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ftrace/format/log_line.h"

namespace ftrace {

// Each system call is a function of this module, and its name has this prefix.
inline constexpr std::string_view kSystemCallModule = "[syscalls]";
inline constexpr std::string_view kSystemCallPrefix = "SYS_";

// No record is longer, so it fits the smallest block of a ring.
inline constexpr size_t kMaxValuesBytes = 1000;

enum class ValueKind : uint8_t {
  kNone = 0,  // Padding, which ends the record.
  kText = 1,  // As the log shows it, but not yet escaped.
};

// Which of a call's values it is. An argument's slot is its position, from 1.
enum ValueSlot : uint8_t {
  kResultSlot = 128,
  kErrorSlot = 129,     // The name of a system call's errno.
  kDurationSlot = 255,  // Only a reader makes it, from the end of a SYS line.
};

// The value's bytes follow it.
struct ValueHead {
  ValueKind kind;
  uint8_t slot;
  uint16_t bytes;
};

struct Value {
  uint8_t slot;
  std::string_view text;
};

// Removes the first value from `values`, which may be damaged. One of an unknown kind reads "?".
std::optional<Value> take_value(std::string_view& values);
// The last value in this slot, which takes the place of any before it.
std::optional<std::string_view> find_value(std::string_view values, uint8_t slot);

// What stands in angle brackets at the end of a SYS line that has no duration.
inline constexpr std::string_view kUnfinished = "unfinished";
inline constexpr std::string_view kUntimed = "untimed";
// This comes first in the angle brackets if the call has already had an unfinished line.
inline constexpr std::string_view kResumed = "resumed, ";

// Writes `name(argument, argument) = result`, escaped, and then any `remark` in angle brackets.
// What lies before the closing parenthesis is cut at `limit` bytes, which is at most the default.
std::string_view system_call_text(std::string_view name, std::string_view values,
                                  std::string_view remark, std::span<char, kMaxNameBytes> out,
                                  size_t limit = kMaxNameBytes - 80);

}  // namespace ftrace
