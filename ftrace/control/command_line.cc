#include "ftrace/control/command_line.h"

namespace ftrace {
namespace {

// What follows `prefix`, or null. It reads no more of `text` than it has to.
const char* after_prefix(const char* text, const char* prefix) {
  for (; *prefix != '\0'; prefix++, text++) {
    if (*text != *prefix) return nullptr;
  }
  return text;
}

bool equals(const char* text, const char* word) {
  const char* rest = after_prefix(text, word);
  return rest != nullptr && *rest == '\0';
}

constexpr char kVariable[] = "FTRACE=";

}  // namespace

bool is_runtime_flag(const char* argument, bool has_strace) {
  if (const char* rest = after_prefix(argument, "--ftrace")) {
    return *rest == '\0' || *rest == '-' || *rest == '=';
  }
  return has_strace && equals(argument, "--strace");
}

std::span<char* const> before_double_dash(std::span<char* const> arguments) {
  size_t count = 0;
  while (count < arguments.size() && !equals(arguments[count], "--")) count++;
  return arguments.first(count);
}

bool has_runtime_flag(std::span<char* const> arguments, bool has_strace) {
  for (const char* argument : arguments) {
    if (is_runtime_flag(argument, has_strace)) return true;
  }
  return false;
}

size_t move_flags_to_front(std::span<char*> argv, bool has_strace) {
  if (argv.empty()) return 0;
  const size_t end = 1 + before_double_dash(argv.subspan(1)).size();
  size_t flags = 0;
  for (size_t i = 1; i < end; i++) {
    char* argument = argv[i];
    if (!is_runtime_flag(argument, has_strace)) continue;
    for (size_t j = i; j > flags; j--) argv[j] = argv[j - 1];
    argv[flags++] = argument;
  }
  return flags;
}

char** find_variable(char** environment) {
  for (; environment != nullptr && *environment != nullptr; environment++) {
    if (after_prefix(*environment, kVariable) != nullptr) return environment;
  }
  return nullptr;
}

std::string_view flags_in_variable(const char* entry) { return entry + sizeof kVariable - 1; }

void remove_variable(char** environment) {
  while (char** place = find_variable(environment)) {
    for (; *place != nullptr; place++) place[0] = place[1];
  }
}

}  // namespace ftrace
