// The `ftrace` tool's command line, as much of it as a shell needs to complete a word.
#pragma once

#include <string>
#include <vector>

namespace ftrace::completion {

// What can be offered for an option's value or for an operand.
struct Value {
  enum class Kind { kNone, kText, kWords, kFile, kFolder, kProcess, kSignal, kProgram };

  Kind kind = Kind::kNone;
  std::string name = {};
  std::vector<std::string> words = {};  // for kWords
};

struct Flag {
  std::string name;  // "-o" or "--output"
  std::string help;
  Value value;
  bool needs_equals = false;  // the value cannot be the next word
  bool is_value_optional = false;
};

struct Grammar {
  std::string command;
  std::string summary;
  std::vector<Flag> flags = {};
  // What all of its operands are taken for. A kProgram is followed by that program's own arguments.
  Value operand = {};
};

// One for each command.
std::vector<Grammar> read_grammars();

}  // namespace ftrace::completion
