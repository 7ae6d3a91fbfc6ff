// A step of the build. It copies libc's preprocessed headers from its input to its output, and adds
// an empty function for each that they declare, since only a definition has the names of its
// parameters in DWARF. So
//
//   extern ssize_t write(int __fd, const void* __buf, size_t __n)
//       __attribute__((__access__(__read_only__, 2, 3)));
//
// adds `ssize_t prototype$write$2$3(int __fd, const void* __buf, size_t __n) {}`.

#include <algorithm>
#include <cctype>
#include <iostream>
#include <set>
#include <string>
#include <vector>

namespace {

using Tokens = std::vector<std::string>;
using Place = Tokens::const_iterator;

bool is_word_byte(char c) {
  return isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

void add_tokens(const std::string& line, Tokens& tokens) {
  for (size_t at = 0, end = 1; at < line.size(); at = end++) {
    if (line[at] == '"' || line[at] == '\'') {
      while (end < line.size() && line[end] != line[at]) end += line[end] == '\\' ? 2 : 1;
      end++;
    }
    while (is_word_byte(line[at]) && end < line.size() && is_word_byte(line[end])) end++;
    if (line[at] != ' ' && line[at] != '\t') tokens.push_back(line.substr(at, end - at));
  }
}

// The token after the bracket that closes this one.
Place after_group(Place at, Place end) {
  int depth = 0;
  do {
    depth += *at == "(" || *at == "{" ? 1 : *at == ")" || *at == "}" ? -1 : 0;
  } while (++at != end && depth > 0);
  return at;
}

std::string joined(Place first, Place end) {
  std::string text;
  for (; first != end; ++first) text += *first + " ";
  return text;
}

struct Declaration {
  Tokens plain;
  std::string symbol;  // Empty unless it differs from the function's name.
  std::string accesses;

  void read_attribute(Place at, Place end) {
    for (; at != end; ++at) {
      if (*at != "__access__") continue;
      const bool has_length = at[5] == ",";
      accesses += "$" + at[4] + "$" + (has_length ? at[6] : "0");
    }
  }

  Declaration(Place at, Place end) {
    while (at != end) {
      const bool has_group = *at == "__attribute__" || *at == "__asm__";
      const auto next = has_group ? after_group(at + 1, end) : at + 1;
      if (*at == "__attribute__") read_attribute(at, next);
      if (*at == "__asm__") symbol = next[-2].substr(1, next[-2].size() - 2);
      if (!has_group && *at != "extern" && *at != "__extension__") plain.push_back(*at);
      at = next;
    }
  }
};

void define(const Declaration& declaration, std::set<std::string>& defined) {
  const Tokens& plain = declaration.plain;
  const auto open = std::ranges::find(plain, "(");
  if (open == plain.end() || open[1] == "*" || after_group(open, plain.end()) != plain.end())
    return;
  // The names that begin with underscores and stand for another symbol are the headers' own.
  const bool is_own = !declaration.symbol.empty() && open[-1].starts_with("__");
  for (const std::string& name : {is_own ? "" : open[-1], declaration.symbol}) {
    if (name.empty() || !defined.insert(name).second) continue;
    std::cout << joined(plain.begin(), open - 1) << "prototype$" << name << declaration.accesses
              << joined(open, plain.end()) << "{}\n";
  }
}

}  // namespace

int main() {
  Tokens tokens;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << line << '\n';
    if (!line.starts_with('#')) add_tokens(line, tokens);
  }
  std::set<std::string> defined;
  auto start = tokens.cbegin();
  for (auto at = start; at != tokens.cend();) {
    if (*at == "{") {
      start = at = after_group(at, tokens.cend());
    } else if (*at++ == ";") {
      if (std::find(start, at, "extern") != at) define(Declaration(start, at - 1), defined);
      start = at;
    }
  }
  return std::cout.flush() ? 0 : 1;
}
