// The fixed codes of the Itanium C++ ABI: operators, built-in types and std's abbreviations.
#pragma once

#include <string_view>

namespace ftrace::mangling {

struct Operator {
  char code[3];
  char operands;
  char spelling[10];  // what follows the word "operator"
};

// Null, or empty, for a code that means nothing.
const Operator* find_operator(char first, char second);
std::string_view builtin_type(char code);
std::string_view extended_type(char code_after_d);
std::string_view std_abbreviation(char code_after_s);

}  // namespace ftrace::mangling
