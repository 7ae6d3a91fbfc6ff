// Follows a VALUE's fields and indices to the object that it names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tool/values/object.h"

namespace ftrace::values {

// Throws a Misfit. `layout` is null for a function with no debug information. `function` is its
// name, for messages. The expression's root is neither `caller` nor, with no layout, a name.
Object select(const Expression& expression, const Layout* layout, std::string_view function);

// "a, b and c", of at most a few dozen.
std::string list_of(const std::vector<std::string>& names);

}  // namespace ftrace::values
