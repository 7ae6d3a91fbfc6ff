// The options and file names that GCC and clang understand, as far as they decide what a command
// does. Every other option is passed on unread.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "tool/driver/request.h"

namespace ftrace::driver {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices);

// Whether the next word belongs to the option, and so is no input.
bool takes_separate_value(std::string_view option);

// The step after which the option stops the compiler, if it does.
std::optional<Stage> last_stage_of(std::string_view option);

struct InputKind {
  bool is_preprocessed_first = false;
  bool is_compiled = false;
  bool is_assembly = false;
  bool is_header = false;  // it is precompiled, and nothing of it is linked
  bool is_module = false;  // a C++20 module's interface, as source or precompiled
  bool is_cxx = false;
};

// `language` is that of the last -x, or empty.
InputKind classify_input(std::string_view path, std::string_view language);

// Whether the argument names a pipe or a device, which cannot be read or written a second time.
bool is_stream(const std::string& path);

}  // namespace ftrace::driver
