#include "ftrace/control/run/environment.h"

#include <elf.h>

#include <algorithm>

#include "ftrace/base/bytes.h"
#include "ftrace/control/run/settings.h"

namespace ftrace::run {
namespace {

// It reads no more of `text` than it has to.
bool begins_with(const char* text, std::string_view prefix) {
  return std::ranges::all_of(prefix, [&](char c) { return *text++ == c; });
}

void remove(char** place) {
  std::fill_n(*place, std::string_view(*place).size(), '\0');
  for (; *place != nullptr; place++) place[0] = place[1];
}

}  // namespace

char** find_last(char* const* environment, std::string_view prefix) {
  char* const* found = nullptr;
  for (; environment != nullptr && *environment != nullptr; environment++) {
    if (begins_with(*environment, prefix)) found = environment;
  }
  return const_cast<char**>(found);
}

void remove_variables(char** environment, std::string_view library, bool removes_flags) {
  char** old_end = environment;
  while (*old_end != nullptr) old_end++;
  char** end = old_end;
  for (const std::string_view name :
       {kSettingsVariable, kSettingsVariable, kPreloadVariable, kOurFlagsPrefix}) {
    char** place = find_last(environment, name);
    const bool stays = place == nullptr || (name == kOurFlagsPrefix && !removes_flags) ||
                       (name == kPreloadVariable && !std::string_view(*place).ends_with(library));
    if (stays) continue;
    remove(place);
    end--;
  }
  // Some programs look for the auxiliary vector right after the environment. Two free slots make
  // one more entry of it.
  if (old_end - end == 2) end[1] = reinterpret_cast<char*>(AT_IGNORE);
}

void spell_flags(std::string_view flags, Text& out) {
  bool is_escaped = false;
  for (const char& c : flags) {
    const bool is_space = c == ' ' || (c >= '\t' && c <= '\r');
    // A backslash at a flag's end would escape the space that follows.
    if (c == '\0' ? is_escaped : is_space && !is_escaped) out << "\\";
    out << (c == '\0' ? " " : std::string_view(&c, 1));
    is_escaped = c == '\\' && !is_escaped;
  }
}

}  // namespace ftrace::run
