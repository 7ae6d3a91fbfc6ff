// The values of a call: a function's arguments and results, or a system call's. They travel as the
// records of ftrace/format/values.h, one after another, and become text only when that is wanted.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ftrace/format/values.h"
#include "tool/reader/trace/symbols.h"

namespace ftrace::reader {

// Only the reader makes these slots, for a function's values.
enum FunctionSlot : uint8_t {
  // From a recording: the id of a description, and then the data (ftrace/format/call_values.h).
  kArgumentData = 250,
  kResultData = 251,
  // From a saved log: what stands between the parentheses, and after " = ".
  kLoggedArguments = 252,
  kLoggedResults = 253,
};

// Both are printable, and the text is as the log shows it.
struct NamedValue {
  std::string name;
  std::string text;
};

// The arguments come in order, and then the results. A system call's names are arg1 and so on,
// result and error. The two texts last only during the visit, and need not be printable.
using ValueVisitor = std::function<void(std::string_view name, std::string_view text)>;
void for_each_value(const Symbols& symbols, std::string_view values, const ValueVisitor& visit);
std::vector<NamedValue> named_values(const Symbols& symbols, std::string_view values);

// {"path": "users.db", "result": 0}
std::string json_object(const std::vector<NamedValue>& values);

// The texts of a function's FUN line and of its RET line. With no values, each is only the name.
std::string entry_text(const Symbols& symbols, std::string_view name, std::string_view values);
std::string exit_text(const Symbols& symbols, std::string_view name, std::string_view values);
// What follows the name of a function or a system call: (path="users.db") = 0
std::string values_text(const Symbols& symbols, std::string_view values);
bool has_function_results(std::string_view values);

// The paths, descriptors and socket addresses among a system call's arguments, in one text.
std::string files_named_by(std::string_view name, std::string_view values);

void add_value(std::string& values, uint8_t slot, std::string_view text);
void add_data(std::string& values, FunctionSlot slot, uint32_t description, std::string_view data);
// Adds those that are whole, up to a limit that only a damaged file reaches.
void add_values(std::string& values, std::string_view record);

}  // namespace ftrace::reader
