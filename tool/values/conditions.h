// Turns a CONDITION into the tests that the runtime makes at a function's entry.
#pragma once

#include <functional>
#include <string_view>

#include "tool/values/object.h"

namespace ftrace::values {

// Puts a text into the plan, and returns its offset.
using KeepText = std::function<uint32_t(std::string_view)>;

// The condition holds if any of the tests is true. Throws a Misfit. The other parameters are as for
// select(), but the value may be `caller`.
Steps tests_of(const Condition& condition, const Layout* layout, std::string_view function,
               const KeepText& keep_text);

}  // namespace ftrace::values
