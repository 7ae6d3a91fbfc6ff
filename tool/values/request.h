// What the runtime asks for: ftrace/abi/value_plan.h, with the flags parsed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ftrace/abi/value_plan.h"
#include "tool/values/language.h"

namespace ftrace::values {

struct Flag {
  value_plan::FlagKind kind;
  std::string text;  // The whole flag, as the user has written it.
  std::string globs;
  Condition condition;  // Of --ftrace-value, only the value.
  std::string error;    // Empty unless the flag does not parse.

  bool asks_for_caller() const { return condition.value.root == Expression::Root::kCaller; }
};

struct WantedFunction {
  uint64_t address;
  uint64_t flags;
  std::string name;
};

struct Request {
  uint32_t facts = 0;
  std::vector<Flag> flags;
  std::vector<WantedFunction> functions;  // By address.
};

// Throws a std::runtime_error if it is damaged, or of a later version.
Request read_request(std::string_view bytes);

// One line about the first of these flags of the runtime that does not parse. Empty if all do.
std::string first_mistake_in(const std::vector<std::string>& flags);

}  // namespace ftrace::values
