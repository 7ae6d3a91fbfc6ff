// Regular expressions. The matcher is musl's, which extract-musl renames.

#include <regex.h>
#include <string.h>

#include "libc/base/ascii.h"
#include "libc/locale/locale.h"
#include "libc/wide/utf8.h"

using namespace libc;

extern "C" {
int __musl_regcomp(regex_t*, const char*, int);
int __musl_regexec(const regex_t*, const char*, size_t, regmatch_t*, int);
void __musl_regfree(regex_t*);

// The matcher calls this in place of mbtowc, with which it would give up at a stray byte.
LIBC_UNTRACED int __regex_mbtowc(wchar_t* c, const char* text, size_t size) {
  *c = static_cast<unsigned char>(*text);
  return *c < 0x80 ? *c != 0 : decode_any(is_utf8(), *c, text, size);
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

}  // namespace

int regcomp(regex_t* compiled, const char* pattern, int flags) {
  // So that regfree is harmless after a failure, as it is under glibc.
  *compiled = {};
  const int error = __musl_regcomp(compiled, pattern, flags);
  if (error != 0) *compiled = {};
  return error;
}

int regexec(const regex_t* compiled, const char* text, size_t count, regmatch_t* matches,
            int flags) {
  return __musl_regexec(compiled, text, count, matches, flags);
}

void regfree(regex_t* compiled) {
  __musl_regfree(compiled);
  *compiled = {};
}

size_t regerror(int error, const regex_t* /*compiled*/, char* text, size_t size) {
  return strlcpy(text, in_range(error, 0, REG_BADRPT) ? kMessages[error] : "Unknown error", size) +
         1;
}
