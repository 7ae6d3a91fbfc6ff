#include "ftrace/format/names/vocabulary.h"

namespace ftrace::mangling {
namespace {

// The tables hold no pointers, so that loading a program relocates nothing in them.
constexpr Operator kOperators[] = {
    {"cl", 2, "()"},      {"ix", 2, "[]"},        {"aS", 2, "="},         {"eq", 2, "=="},
    {"ne", 2, "!="},      {"lt", 2, "<"},         {"gt", 2, ">"},         {"le", 2, "<="},
    {"ge", 2, ">="},      {"ss", 2, "<=>"},       {"de", 1, "*"},         {"pt", 2, "->"},
    {"pm", 2, "->*"},     {"pp", 1, "++"},        {"mm", 1, "--"},        {"ps", 1, "+"},
    {"ng", 1, "-"},       {"ad", 1, "&"},         {"co", 1, "~"},         {"nt", 1, "!"},
    {"pl", 2, "+"},       {"mi", 2, "-"},         {"ml", 2, "*"},         {"dv", 2, "/"},
    {"rm", 2, "%"},       {"an", 2, "&"},         {"or", 2, "|"},         {"eo", 2, "^"},
    {"ls", 2, "<<"},      {"rs", 2, ">>"},        {"pL", 2, "+="},        {"mI", 2, "-="},
    {"mL", 2, "*="},      {"dV", 2, "/="},        {"rM", 2, "%="},        {"aN", 2, "&="},
    {"oR", 2, "|="},      {"eO", 2, "^="},        {"lS", 2, "<<="},       {"rS", 2, ">>="},
    {"aa", 2, "&&"},      {"oo", 2, "||"},        {"cm", 2, ","},         {"qu", 3, "?"},
    {"ds", 2, ".*"},      {"dt", 2, "."},         {"nw", 1, " new"},      {"na", 1, " new[]"},
    {"dl", 1, " delete"}, {"da", 1, " delete[]"}, {"aw", 1, " co_await"},
};

// Each entry of `table` is a code, its meaning and a semicolon.
std::string_view look_up(const char* table, char code) {
  while (*table != '\0') {
    const char* end = table;
    while (*end != ';') end++;
    if (*table == code) return {table + 1, end};
    table = end + 1;
  }
  return {};
}

}  // namespace

const Operator* find_operator(char first, char second) {
  for (const Operator& candidate : kOperators) {
    if (candidate.code[0] == first && candidate.code[1] == second) return &candidate;
  }
  return nullptr;
}

std::string_view builtin_type(char code) {
  return look_up(
      "asigned char;bbool;cchar;ddouble;elong double;ffloat;g__float128;hunsigned char;iint;"
      "junsigned int;llong;munsigned long;n__int128;ounsigned __int128;sshort;tunsigned short;"
      "vvoid;wwchar_t;xlong long;yunsigned long long;z...;",
      code);
}

std::string_view extended_type(char code_after_d) {
  return look_up("aauto;cdecltype(auto);ichar32_t;ndecltype(nullptr);schar16_t;uchar8_t;",
                 code_after_d);
}

std::string_view std_abbreviation(char code_after_s) {
  return look_up(
      "aallocator;bbasic_string;sbasic_string;ibasic_istream;obasic_ostream;dbasic_iostream;",
      code_after_s);
}

}  // namespace ftrace::mangling
