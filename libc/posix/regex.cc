// Regular expressions. The compiler and the matcher are musl's, which extract-musl renames.

#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "libc/base/ascii.h"
#include "libc/posix/brackets.h"
#include "libc/posix/musl_regex.h"
#include "libc/posix/regex_search.h"

using namespace libc;

// While a pattern is compiled, the set of the bracket that musl will come to next.
static __thread const SetCell* next_set;

// Whether the pattern in hand has REG_ICASE. musl is not told: as under glibc, the pattern and the
// text are both read in upper case.
static __thread bool folds_case;

// musl's matcher for back references assumes that every character is one byte long. While it runs,
// the address `decoded_text + i` stands for `decoded[i]`, and the text itself is not read.
static __thread const char* decoded_text;
static __thread const wchar_t* decoded;

extern "C" {
// The matcher calls this in place of mbtowc, with which it would give up at a stray byte.
LIBC_UNTRACED int __regex_mbtowc(wchar_t* c, const char* text, size_t /*size*/) {
  if (!decoded) return read_for_regex(*c, text, folds_case);
  *c = decoded[text - decoded_text];
  return *c != 0;
}

// The matcher calls this in place of strncmp, to compare a back reference.
LIBC_UNTRACED int __regex_strncmp(const char* group, const char* text, size_t size) {
  if (!decoded) return strncmp(group, text, size);
  for (size_t i = 0; i < size; i++) {
    if (decoded[group + i - decoded_text] != decoded[text + i - decoded_text]) return 1;
  }
  return 0;
}

// To the matcher a class is one of wctype's bits, or else the address of a set.
LIBC_UNTRACED wctype_t __regex_wctype(const char* name) {
  if (strcmp(name, kSetClass) != 0) return wctype(name);
  const SetCell* set = next_set;
  next_set = set_after(set);
  return reinterpret_cast<wctype_t>(set);
}

LIBC_UNTRACED int __regex_iswctype(wint_t c, wctype_t kind) {
  return kind <= USHRT_MAX ? iswctype(c, kind) : set_has(reinterpret_cast<SetCell*>(kind), c);
}
}

namespace {

constexpr const char* kMessages[] = {"Success",
                                     "No match",
                                     "Invalid regular expression",
                                     "Invalid collation character",
                                     "Invalid character class name",
                                     "Trailing backslash",
                                     "Invalid back reference",
                                     "Unmatched [, [^, [:, [., or [=",
                                     "Unmatched ( or \\(",
                                     "Unmatched \\{",
                                     "Invalid content of \\{\\}",
                                     "Invalid range end",
                                     "Memory exhausted",
                                     "Invalid preceding regular expression"};

// Where the element at `at` of an extended expression ends: an escape, one byte, or a bracket,
// which by now holds a single class.
const char* element_end(const char* at) {
  return *at == '[' ? strchr(at, ']') + 2 : at + 1 + (at[0] == '\\' && at[1]);
}

bool has_back_reference(const char* pattern) {
  for (; *pattern; pattern = element_end(pattern)) {
    if (pattern[0] == '\\' && in_range(pattern[1], '1', '9')) return true;
  }
  return false;
}

// Writes an extended expression as a basic one, in which the operators are the escaped characters.
// Returns false if it has an anchor at a place where a basic expression cannot.
bool write_as_basic(char* to, const char* at) {
  bool begins_branch = true;
  bool in_interval = false;
  for (int depth = 0; *at;) {
    const char* end = element_end(at);
    const bool ends_branch = *end == '\0' || *end == '|' || (*end == ')' && depth != 0);
    if ((*at == '^' && !begins_branch) || (*at == '$' && !ends_branch)) return false;
    begins_branch = *at == '(' || *at == '|';
    if (strchr("({|+?", *at) || (*at == ')' && depth != 0) || (*at == '}' && in_interval)) {
      *to++ = '\\';
      depth += (*at == '(') - (*at == ')');
      in_interval = *at == '{';
    } else if (*at == '\\' && strchr("(){}|+?", at[1])) {
      at++;
    }
    to = static_cast<char*>(mempcpy(to, at, end - at));
    at = end;
  }
  *to = '\0';
  return true;
}

// Resets all the thread's state, since a signal handler may have jumped out of the last call.
LIBC_INLINE void begin_call(bool ignores_case) {
  folds_case = ignores_case;
  decoded = nullptr;
}

int compile_with_musl(regex_t* compiled, const char* pattern, int flags) {
  next_set = static_cast<SetCell*>(compiled->__sets);
  begin_call(flags & REG_ICASE);
  return __musl_regcomp(compiled, pattern, flags & ~REG_ICASE);
}

// musl knows back references in basic expressions only. In others it would match the digit.
int compile(regex_t* compiled, const char* pattern, int flags) {
  int error = compile_with_musl(compiled, pattern, flags);
  if (error != 0 || !(flags & REG_EXTENDED) || !has_back_reference(pattern)) return error;
  __musl_regfree(compiled);
  auto* basic = static_cast<char*>(malloc(2 * strlen(pattern) + 1));
  if (!basic) return REG_ESPACE;
  error = write_as_basic(basic, pattern) ? compile_with_musl(compiled, basic, flags & ~REG_EXTENDED)
                                         : REG_BADPAT;
  free(basic);
  return error;
}

// Runs musl's matcher over a match that has been found, to locate the groups. It would try every
// later start as well, so it gets an automaton that is anchored at this one.
int find_groups(Nfa nfa, const char* text, const Match& match, size_t count, regmatch_t* matches,
                int flags) {
  size_t size = 1;
  for (const Transition* each = nfa.initial; each->target; each++) size++;
  auto* anchored = static_cast<Transition*>(reallocarray(nullptr, size, sizeof(Transition)));
  if (!anchored) return REG_ESPACE;
  Transition* end = anchored;
  for (const Transition* each = nfa.initial; each->target; each++) {
    if (each->conditions & ~match.conditions_at_start) continue;
    *end = *each;
    end++->conditions = kAtLineStart;
  }
  *end = {};
  nfa.initial = anchored;
  const regex_t compiled = {0, &nfa, nullptr, nullptr, {}};
  const regoff_t start = match.place.rm_so;
  const int error = __musl_regexec(&compiled, text + start, count, matches, flags & ~REG_NOTBOL);
  free(anchored);
  for (size_t i = 0; error == 0 && i < count; i++) {
    if (matches[i].rm_so >= 0) matches[i] = {matches[i].rm_so + start, matches[i].rm_eo + start};
  }
  return error;
}

regoff_t size_of_characters(const char* text, regoff_t count) {
  const char* end = text;
  for (wchar_t c = 0; count != 0; count--) end += read_for_regex(c, end, false);
  return end - text;
}

int match_with_back_references(const regex_t* compiled, const char* text, size_t count,
                               regmatch_t* matches, int flags) {
  auto* wide = static_cast<wchar_t*>(reallocarray(nullptr, strlen(text) + 1, sizeof(wchar_t)));
  if (!wide) return REG_ESPACE;
  wchar_t* end = wide;
  for (const char* at = text; *at; end++) at += read_for_regex(*end, at, folds_case);
  *end = 0;
  decoded_text = text;
  decoded = wide;
  const int error = __musl_regexec(compiled, text, count, matches, flags);
  decoded = nullptr;
  free(wide);
  for (size_t i = 0; error == 0 && i < count; i++) {
    if (matches[i].rm_so < 0) continue;
    matches[i] = {size_of_characters(text, matches[i].rm_so),
                  size_of_characters(text, matches[i].rm_eo)};
  }
  return error;
}

}  // namespace

int regcomp(regex_t* compiled, const char* pattern, int flags) {
  const size_t size = strlen(pattern) + 1;
  auto* sets = static_cast<SetCell*>(reallocarray(nullptr, size, sizeof(SetCell)));
  auto* plainer = static_cast<char*>(reallocarray(nullptr, size, kGrowthOfBrackets));
  *compiled = {0, nullptr, sets, nullptr, {}};
  int error = sets && plainer ? respell_for_musl(pattern, flags, plainer, sets) : REG_ESPACE;
  if (error == 0) error = compile(compiled, plainer, flags);
  free(plainer);
  if (error == 0) {
    compiled->__search = new_search(nfa_of(*compiled), flags & REG_ICASE);
    if (compiled->__search) return 0;
    __musl_regfree(compiled);
    error = REG_ESPACE;
  }
  free(sets);
  // So that regfree is harmless after a failure, as it is under glibc.
  *compiled = {};
  return error;
}

int regexec(const regex_t* compiled, const char* text, size_t count, regmatch_t* matches,
            int flags) {
  if (!compiled->__search) return REG_BADPAT;
  Search& search = *static_cast<Search*>(compiled->__search);
  begin_call(search.folds_case);
  if (search.nfa->flags & REG_NOSUB) count = 0;
  if (search.nfa->has_back_references)
    return match_with_back_references(compiled, text, count, matches, flags);
  Match match;
  const Answer answer = find_match(search, text, flags, count != 0, match);
  if (answer == Answer::kUnknown) return __musl_regexec(compiled, text, count, matches, flags);
  if (answer == Answer::kNo) return REG_NOMATCH;
  if (count > 1 && compiled->re_nsub != 0)
    return find_groups(*search.nfa, text, match, count, matches, flags);
  for (size_t i = 0; i < count; i++) matches[i] = i == 0 ? match.place : regmatch_t{-1, -1};
  return 0;
}

void regfree(regex_t* compiled) {
  __musl_regfree(compiled);
  delete_search(static_cast<Search*>(compiled->__search));
  free(compiled->__sets);
  *compiled = {};
}

size_t regerror(int error, const regex_t* /*compiled*/, char* text, size_t size) {
  return strlcpy(text, in_range(error, 0, REG_BADRPT) ? kMessages[error] : "Unknown error", size) +
         1;
}
