// One line of a compiler's assembly output, in AT&T or Intel syntax, taken apart.
#pragma once

#include <string_view>

namespace ftrace::assembler {

struct Statement {
  std::string_view label;      // without its colon
  std::string_view operation;  // a mnemonic without its prefixes, or a directive
  std::string_view operands;   // without the comment

  bool is_instruction() const { return !operation.empty() && operation.front() != '.'; }

  // The symbol that a call or a jump goes to, directly or through the PLT or the GOT.
  // Empty if the target is in a variable or, in AT&T syntax, a register.
  std::string_view target() const;

  // The function that a .type directive declares. Empty for any other statement.
  std::string_view declared_function() const;
};

Statement parse_statement(std::string_view line);

}  // namespace ftrace::assembler
