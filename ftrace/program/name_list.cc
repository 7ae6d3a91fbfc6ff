#include "ftrace/program/name_list.h"

#include "ftrace/format/names/aliases.h"
#include "ftrace/format/names/short_name.h"

namespace ftrace {

void NameList::add_symbol(const ElfSymbol& symbol) {
  char room[kMaxNameBytes];
  const std::string_view name(room, short_name(symbol.name, room));
  for (std::string_view rest = names(); !rest.empty();) {
    if (take_field(rest, '\0') == name) return;
  }
  constexpr char kSeparator = '\0';
  names_ << name << std::string_view(&kSeparator, 1);
  count_++;
  has_static_ |= symbol.is_local && is_shown_alias(name);
}

size_t NameList::noted_name(std::span<char, kMaxNameBytes> out) const {
  if (count_ < 2) return 0;
  FixedText<kMaxNameBytes + 8> text;
  describe(text);
  return escape_text(text.view(), out);
}

size_t NameList::store(char* to) const {
  char noted[kMaxNameBytes];
  const size_t size = noted_name(noted);
  if (size == 0) return 0;
  if (to != nullptr) store_text(ftrace::store(store_text(to, {noted, size}), '\0'), names());
  return size + 1 + names().size();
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
