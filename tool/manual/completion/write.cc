// usage: write bash|zsh|fish
// Copies that shell's completion script from stdin to stdout. In place of the line `# COMMANDS` it
// writes the list of commands, and in place of `# GRAMMARS` what each command takes.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <string_view>

#include "tool/manual/completion/grammar.h"

namespace ftrace::completion {
namespace {

using Kind = Value::Kind;

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string double_quoted(std::string_view text, std::string_view special = "\\\"$`") {
  return '"' + escaped(text, special) + '"';
}

// How the scripts for bash and fish are told of a value.
std::string offer(const Value& value) {
  switch (value.kind) {
    case Kind::kNone:
      return "none";
    case Kind::kText:
      return "text";
    case Kind::kWords:
      return fmt::format("words {}", fmt::join(value.words, " "));
    case Kind::kFile:
      return "file";
    case Kind::kFolder:
      return "folder";
    case Kind::kProcess:
      return "process";
    case Kind::kSignal:
      return "signal";
    case Kind::kProgram:
      return "program";
  }
  return {};
}

// The flag as it is completed: with "=" if its value must follow that.
std::string spelling(const Flag& flag) {
  return flag.name + (flag.needs_equals && !flag.is_value_optional ? "=" : "");
}

void bash_command(const Grammar& grammar) { fmt::print("    {}\n", grammar.command); }

void bash_grammar(const Grammar& grammar) {
  fmt::print("    {})\n      operand='{}'\n      flags=(\n", grammar.command,
             offer(grammar.operand));
  for (const Flag& flag : grammar.flags)
    fmt::print("        ['{}']='{}'\n", spelling(flag),
               flag.is_value_optional ? "none" : offer(flag.value));
  fmt::print("      ) ;;\n");
}

// The ":message:action" of _arguments.
std::string zsh_action(const Value& value) {
  const std::string message = ':' + escaped(value.name, ":") + ':';
  switch (value.kind) {
    case Kind::kNone:
      return "";
    case Kind::kText:
      return message + ' ';
    case Kind::kWords:
      return fmt::format("{}({})", message, fmt::join(value.words, " "));
    case Kind::kFile:
      return message + "_files";
    case Kind::kFolder:
      return message + "_files -/";
    case Kind::kProcess:
      return message + "_pids";
    case Kind::kSignal:
      return message + "_signals";
    case Kind::kProgram:
      return message + "_command_names -e";
  }
  return {};
}

void zsh_command(const Grammar& grammar) {
  fmt::print("  {}\n", double_quoted(grammar.command + ':' + grammar.summary));
}

void zsh_grammar(const Grammar& grammar) {
  std::vector<std::string> specs;
  for (const Flag& flag : grammar.flags) {
    const bool joins = flag.value.kind != Kind::kNone && flag.name.starts_with("--");
    specs.push_back(fmt::format("*{}{}{}[{}]{}{}", flag.name, joins ? "=" : "",
                                flag.needs_equals ? "-" : "", escaped(flag.help, "[]:\\"),
                                flag.is_value_optional ? ":" : "", zsh_action(flag.value)));
  }
  if (grammar.operand.kind == Kind::kProgram) {
    specs.push_back("(-)1" + zsh_action(grammar.operand));
    specs.emplace_back("*::ARGUMENT:_normal");
  } else if (grammar.operand.kind != Kind::kNone) {
    specs.push_back('*' + zsh_action(grammar.operand));
  }
  fmt::print("  {})\n    specs=(\n", grammar.command);
  for (const std::string& spec : specs) fmt::print("      {}\n", double_quoted(spec));
  fmt::print("    ) ;;\n");
}

std::string fish_quoted(std::string_view text) { return double_quoted(text, "\\\"$"); }

void fish_command(const Grammar& grammar) {
  fmt::print("__ftrace_command {} {}\n", grammar.command, fish_quoted(grammar.summary));
}

void fish_grammar(const Grammar& grammar) {
  for (const Flag& flag : grammar.flags) {
    fmt::print("__ftrace_flag {} {} {} {}\n", grammar.command, spelling(flag),
               fish_quoted(flag.help), flag.is_value_optional ? "none" : offer(flag.value));
  }
  fmt::print("__ftrace_operand {} {}\n", grammar.command, offer(grammar.operand));
}

struct Shell {
  std::string_view name;
  void (*print_command)(const Grammar&);
  void (*print_grammar)(const Grammar&);
};

constexpr Shell kShells[] = {{"bash", bash_command, bash_grammar},
                             {"zsh", zsh_command, zsh_grammar},
                             {"fish", fish_command, fish_grammar}};

void fill_in(const Shell& shell) {
  const std::vector<Grammar> grammars = read_grammars();
  for (std::string line; std::getline(std::cin, line);) {
    if (line.ends_with("# COMMANDS")) {
      std::ranges::for_each(grammars, shell.print_command);
    } else if (line.ends_with("# GRAMMARS")) {
      std::ranges::for_each(grammars, shell.print_grammar);
    } else {
      fmt::print("{}\n", line);
    }
  }
}

}  // namespace
}  // namespace ftrace::completion

int main(int argc, char** argv) try {
  using namespace ftrace::completion;
  const Shell* shell = std::ranges::find(kShells, argc == 2 ? argv[1] : "", &Shell::name);
  if (shell == std::end(kShells)) throw std::runtime_error("usage: write bash|zsh|fish");
  fill_in(*shell);
  return fflush(stdout) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
