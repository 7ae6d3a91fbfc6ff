// Turns a symbol into the name that the log prints.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "ftrace/format/log_line.h"

namespace ftrace {

// What the compiler's suffixes say about a symbol.
enum class Piece {
  kWhole,  // a function, or a specialised copy of one (.constprop, .isra)
  kPart,   // .part: the outlined rest of a function, called by its head or by an inlined copy of it
  kCold,   // .cold: jumped to, never called
};

Piece piece_of(std::string_view symbol);

// Writes the short name and returns its length. C++ names are demangled, with no return type,
// parameters, "(anonymous namespace)::" or ABI tag, and with template arguments as "<...>". Clone
// suffixes go, but a coroutine's pieces stay distinguishable. Control characters are escaped.
// A symbol that cannot be demangled stands for itself.
//
// It allocates nothing, takes time in proportion to the symbol, and needs under 32 KiB of stack.
size_t short_name(std::string_view symbol, std::span<char, kMaxNameBytes> out);

// The same, with parameters and template arguments. It needs under 96 KiB of stack.
size_t full_name(std::string_view symbol, std::span<char, kMaxNameBytes> out);

// The part of a symbol that a function shares with its clones and pieces.
std::string_view without_copy_suffixes(std::string_view symbol);

}  // namespace ftrace
