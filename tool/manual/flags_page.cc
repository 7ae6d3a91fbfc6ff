// Copies the template of ftrace(7) from stdin to stdout. In place of each line such as
// `.\" FLAGS kOutput`, it writes an entry for every flag of that group.

#include <cctype>
#include <iostream>
#include <string>
#include <string_view>

#include "ftrace/control/flag_table.h"

namespace ftrace {
namespace {

struct Row {
  std::string_view usage;
  std::string_view group;
  int traits;
  std::string_view help;
  std::string_view more;
};

#define FTRACE_FLAG_ROW(usage, group, traits, action, help, more) \
  {usage, #group, traits, help, more},
constexpr Row kRows[] = {FTRACE_FLAGS(FTRACE_FLAG_ROW)};

// The text as a line of roff, in which a plain hyphen would not be a minus sign.
void print_line(std::string_view text) {
  for (const char c : text) std::cout << (c == '-' ? "\\" : "") << c;
  std::cout << '\n';
}

void print_entry(const Row& row) {
  print_line(".TP\n.B " + std::string(row.usage));
  print_line(static_cast<char>(toupper(row.help[0])) + std::string(row.help.substr(1)) + ".");
  if (!row.more.empty()) print_line(row.more);
  if ((row.traits & kNeedsMiniLibc) != 0) print_line("It needs a program built with --libc=mini.");
  if ((row.traits & kNeedsClock) != 0) print_line("It cannot go with --ftrace-clock=none.");
}

}  // namespace
}  // namespace ftrace

int main() {
  constexpr std::string_view kMark = ".\\\" FLAGS ";
  for (std::string line; std::getline(std::cin, line);) {
    if (!line.starts_with(kMark)) {
      std::cout << line << '\n';
      continue;
    }
    for (const ftrace::Row& row : ftrace::kRows) {
      if (row.group == line.substr(kMark.size()) && !row.help.empty()) ftrace::print_entry(row);
    }
  }
  return std::cout.flush() ? 0 : 1;
}
