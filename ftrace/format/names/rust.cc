#include "ftrace/format/names/rust.h"

#include "ftrace/base/bytes.h"
#include "ftrace/format/names/cursor.h"

namespace ftrace {
namespace {

// "17h", sixteen digits and the closing E.
constexpr size_t kHashBytes = 20;

int digit_value(char c) { return mangling::is_digit(c) ? c - '0' : c - 'a' + 10; }

// Removes one character from the word, or the escape for one.
char take_character(std::string_view& word) {
  const char first = word.front();
  word.remove_prefix(1);
  if (first != '$') return first == '.' ? ':' : first;
  const std::string_view code = take_field(word, '$');
  if (code.size() == 3 && code[0] == 'u') {
    return static_cast<char>(16 * digit_value(code[1]) + digit_value(code[2]));
  }
  for (std::string_view table = "LT< GT> RF& BP* LP( RP) SP@ C,"; !table.empty();) {
    const std::string_view entry = take_field(table, ' ');
    if (head(entry, entry.size() - 1) == code) return entry.back();
  }
  return '?';
}

}  // namespace

bool append_rust_name(std::string_view symbol, bool is_full, NameBuffer& out) {
  const size_t hash = symbol.size() - kHashBytes;
  if (symbol.size() <= kHashBytes + 3 || symbol.back() != 'E' || !has_prefix(symbol, "_ZN") ||
      !has_prefix(tail(symbol, hash), "17h")) {
    return false;
  }
  const size_t start = out.size();
  mangling::Cursor in(tail(head(symbol, hash), 3));
  int open_lists = 0;
  while (!in.at_end()) {
    if (out.size() != start) out.append("::");
    std::string_view word = in.identifier();
    if (has_prefix(word, "_$")) word.remove_prefix(1);
    for (char previous = 0; !word.empty();) {
      const char c = take_character(word);
      // Only a name such as "<T as Trait>::f" begins with a bracket, and there the types identify
      // the function.
      if (c == '<' && !is_full && out.size() != start && open_lists++ == 0) out.append("<...>");
      if (open_lists == 0) out.append({&c, 1});
      if (c == '>' && previous != '-' && open_lists != 0) open_lists--;
      previous = c;
    }
  }
  if (in.failed()) out.rewind(start);
  return !in.failed();
}

}  // namespace ftrace
