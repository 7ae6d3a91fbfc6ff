// musl's regular expressions: its functions, and the layout of the automaton that it compiles.
// No header of musl's gives that layout. It is the one in musl 1.2, and every test of regexec
// depends on it.
#pragma once

#include <regex.h>
#include <wctype.h>

#include "libc/base/ascii.h"
#include "libc/locale/locale.h"
#include "libc/wide/utf8.h"

extern "C" {
int __musl_regcomp(regex_t*, const char*, int);
int __musl_regexec(const regex_t*, const char*, size_t, regmatch_t*, int);
void __musl_regfree(regex_t*);

// Takes one of wctype's classes, or the set of a bracket.
int __regex_iswctype(wint_t c, wctype_t kind);
}

namespace libc {

// Conditions that a transition may put on the position after its character.
constexpr int kAtLineStart = 1;
constexpr int kAtLineEnd = 2;
constexpr int kAtWordStart = 16;
constexpr int kAtWordEnd = 32;
constexpr int kAtWordEdge = 64;
constexpr int kNotAtWordEdge = 128;
constexpr int kOfWords = kAtWordStart | kAtWordEnd | kAtWordEdge | kNotAtWordEdge;
constexpr int kOfPlace = kAtLineStart | kAtLineEnd | kOfWords;
// Conditions on the character itself.
constexpr int kInClass = 4;
constexpr int kOutsideClasses = 8;

// A state is the array of the transitions that leave it. The last has no target.
struct Transition {
  wchar_t first;
  wchar_t last;
  const Transition* target;
  int target_number;
  const int* tags;
  int conditions;
  wctype_t kind;
  const wctype_t* excluded_kinds;  // ends with 0
};

// A nondeterministic automaton in which each transition takes one character.
struct Nfa {
  const Transition* transitions;
  unsigned transition_count;
  const Transition* initial;  // these take the character 0, and lead to where a match begins
  const Transition* final;
  const void* for_groups[6];
  int last_tag;
  int state_count;
  int flags;  // regcomp's
  int has_back_references;
  int unused;
};

LIBC_INLINE const Nfa& nfa_of(const regex_t& compiled) {
  return *static_cast<const Nfa*>(compiled.__matcher);
}

// Reads a character of a pattern or a text. Returns its length, which is 0 at the end.
LIBC_INLINE int read_for_regex(wchar_t& c, const char* text, bool folds_case) {
  c = static_cast<unsigned char>(*text);
  if (c < 0x80) {
    if (folds_case) c = to_upper(c);
    return c != 0;
  }
  const int length = decode_any(is_utf8(), c, text, kLongestCharacter);
  if (folds_case) c = towupper(c);
  return length;
}

}  // namespace libc
