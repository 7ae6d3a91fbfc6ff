#include "ftrace/program/name_list.h"

#include "ftrace/format/names/aliases.h"
#include "ftrace/format/names/short_name.h"

namespace ftrace {

void NameList::add_symbol(std::string_view symbol) {
  char room[kMaxNameBytes];
  const std::string_view name(room, short_name(symbol, room));
  for (std::string_view rest = names(); !rest.empty();) {
    if (take_field(rest, '\0') == name) return;
  }
  names_ << name << std::string_view("", 1);
  count_++;
}

void NameList::describe(Text& out) const {
  std::string_view rest = names();
  out << take_field(rest, '\0');
  size_t aliases = 0;
  while (!rest.empty()) {
    const std::string_view name = take_field(rest, '\0');
    if (!is_shown_alias(name) || ++aliases > kMostShownAliases) continue;
    out << (aliases == 1 ? kAliasesStart : ", ") << name;
  }
  if (aliases > kMostShownAliases) out << ", " << aliases - kMostShownAliases << " more";
  if (aliases != 0) out << "]";
}

}  // namespace ftrace
