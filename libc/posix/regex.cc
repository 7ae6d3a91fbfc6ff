// Regular expressions. The matcher is musl's, which extract-musl renames.

#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "libc/base/ascii.h"
#include "libc/locale/locale.h"
#include "libc/posix/brackets.h"
#include "libc/wide/utf8.h"

using namespace libc;

// While a pattern is compiled, the set of the bracket that musl will come to next.
static __thread const SetCell* next_set;

extern "C" {
int __musl_regcomp(regex_t*, const char*, int);
int __musl_regexec(const regex_t*, const char*, size_t, regmatch_t*, int);
void __musl_regfree(regex_t*);

// The matcher calls this in place of mbtowc, with which it would give up at a stray byte.
LIBC_UNTRACED int __regex_mbtowc(wchar_t* c, const char* text, size_t size) {
  *c = static_cast<unsigned char>(*text);
  return *c < 0x80 ? *c != 0 : decode_any(is_utf8(), *c, text, size);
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

int compile_with_musl(regex_t* compiled, const char* pattern, int flags) {
  next_set = static_cast<SetCell*>(compiled->__sets);
  return __musl_regcomp(compiled, pattern, flags);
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

}  // namespace

int regcomp(regex_t* compiled, const char* pattern, int flags) {
  const size_t size = strlen(pattern) + 1;
  auto* sets = static_cast<SetCell*>(reallocarray(nullptr, size, sizeof(SetCell)));
  auto* plainer = static_cast<char*>(reallocarray(nullptr, size, kGrowthOfBrackets));
  *compiled = {0, nullptr, sets, {}};
  int error =
      sets && plainer ? respell_for_musl(pattern, flags & REG_EXTENDED, plainer, sets) : REG_ESPACE;
  if (error == 0) error = compile(compiled, plainer, flags);
  free(plainer);
  if (error == 0) return 0;
  free(sets);
  // So that regfree is harmless after a failure, as it is under glibc.
  *compiled = {};
  return error;
}

int regexec(const regex_t* compiled, const char* text, size_t count, regmatch_t* matches,
            int flags) {
  return __musl_regexec(compiled, text, count, matches, flags);
}

void regfree(regex_t* compiled) {
  __musl_regfree(compiled);
  free(compiled->__sets);
  *compiled = {};
}

size_t regerror(int error, const regex_t* /*compiled*/, char* text, size_t size) {
  return strlcpy(text, in_range(error, 0, REG_BADRPT) ? kMessages[error] : "Unknown error", size) +
         1;
}
