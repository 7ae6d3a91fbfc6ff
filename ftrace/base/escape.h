// Makes text from outside safe to put on a line of ours.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace ftrace {

// The length of the printable UTF-8 character that starts `text`, or 0. `text` is not empty.
size_t printable_length(std::string_view text);

// Copies `text` to `out` with control characters and bytes that are not UTF-8 as \xNN, and returns
// the length. What does not fit is replaced by "...", never in the middle of a character.
size_t escape_text(std::string_view text, std::span<char> out);

}  // namespace ftrace
