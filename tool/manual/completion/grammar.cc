#include "tool/manual/completion/grammar.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <sstream>

#include "ftrace/control/flag_table.h"
#include "tool/commands/commands.h"

namespace ftrace::completion {
namespace {

using Kind = Value::Kind;
using commands::Command;
using commands::Option;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

// "a", "b" and "c" for the help "a, b or c", and nothing for any other kind of help.
std::vector<std::string> choices_in(const std::string& help) {
  std::vector<std::string> words = split(help, ' ');
  if (words.size() < 3 || words[words.size() - 2] != "or") return {};
  words.erase(words.end() - 2);
  for (size_t i = 0; i + 2 < words.size(); i++) {
    if (!words[i].ends_with(',')) return {};
    words[i].pop_back();
  }
  return words;
}

// The help writes a placeholder in capitals, and a word that is typed as it is in lower case.
Value value_called(const std::string& name, const std::string& help) {
  static const std::map<std::string, Kind> kPlaceholders = {
      {"FILE", Kind::kFile},     {"OUT", Kind::kFile},    {"PAGE.html", Kind::kFile},
      {"BINARY", Kind::kFile},   {"A", Kind::kFile},      {"B", Kind::kFile},
      {"FOLDER", Kind::kFolder}, {"PID", Kind::kProcess}, {"SIG", Kind::kSignal}};
  if (const auto known = kPlaceholders.find(name); known != kPlaceholders.end())
    return {known->second, name};
  std::vector<std::string> words = split(name, '|');
  std::erase_if(words, [](const std::string& word) { return islower(word[0]) == 0; });
  if (words.empty()) words = choices_in(help);
  return {words.empty() ? Kind::kText : Kind::kWords, name, words};
}

// `usage` is "--flag", "--flag=VALUE" or "--flag[=VALUE]".
void add_tracing_flag(Grammar& grammar, const std::string& usage, const std::string& help) {
  if (help.empty()) return;
  Flag flag = {usage.substr(0, usage.find_first_of("[=")), help, {}};
  if (flag.name != usage) {
    const size_t start = usage.find('=') + 1;
    flag.needs_equals = true;
    flag.is_value_optional = usage.ends_with(']');
    flag.value = value_called(usage.substr(start, usage.find(']') - start), help);
  }
  grammar.flags.push_back(flag);
}

Grammar grammar_of(const Command& command) {
  Grammar grammar = {command.name, command.summary};
  for (const Option& option : command.options) {
    if (!option.names.starts_with('-')) {
      const Value operand = value_called(option.names, option.help);
      if (operand.kind != Kind::kText) grammar.operand = operand;
      continue;
    }
    const bool has_value = option.takes != Option::Takes::kNoValue;
    const Value value = has_value ? value_called(option.value_name, option.help) : Value{};
    for (const std::string& name : split(option.names, ','))
      grammar.flags.push_back({name, option.help, value});
  }
  grammar.flags.push_back({"--help", "Print the help", {}});
  // The commands that take further options pass them on to the runtime.
  if (command.store_rest) {
#define FTRACE_ADD_FLAG(usage, group, traits, action, help, more) \
  add_tracing_flag(grammar, usage, help);
    FTRACE_FLAGS(FTRACE_ADD_FLAG)
  }
  if (command.store_program) grammar.operand = {Kind::kProgram, "PROGRAM"};
  return grammar;
}

}  // namespace

std::vector<Grammar> read_grammars() {
#define FTRACE_LIST_GRAMMAR(name) grammar_of(commands::name##_command()),
  return {FTRACE_COMMANDS(FTRACE_LIST_GRAMMAR)};
}

}  // namespace ftrace::completion
