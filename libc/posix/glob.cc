// glob. musl's walks the folders, and this adds GNU's braces and flags to it.

#include <glob.h>
#include <stdlib.h>
#include <string.h>

extern "C" {
int __musl_glob(const char*, int, int (*)(const char*, int), glob_t*);
void __musl_globfree(glob_t*);
}

namespace {

using OnError = int (*)(const char*, int);

// The first of `wanted` that is neither escaped nor in deeper braces, or else the pattern's end.
const char* find_plain(const char* at, const char* wanted, int flags) {
  for (int depth = 0; *at && (depth != 0 || !strchr(wanted, *at)); at++) {
    depth += (*at == '{') - (*at == '}' && depth != 0);
    if (*at == '\\' && at[1] && !(flags & GLOB_NOESCAPE)) at++;
  }
  return at;
}

// Adds what each of the pattern's alternatives matches.
int add_alternatives(const char* pattern, int flags, OnError on_error, glob_t* found) {
  const char* open = find_plain(pattern, "{", flags);
  const char* close = *open ? find_plain(open + 1, "}", flags) : open;
  if (!*close) {
    const bool is_plain = (flags & GLOB_NOMAGIC) && !strpbrk(pattern, "*?[\\");
    return __musl_glob(pattern, flags | (is_plain ? GLOB_NOCHECK : 0), on_error, found);
  }
  auto* one = static_cast<char*>(malloc(strlen(pattern)));
  if (!one) return GLOB_NOSPACE;
  auto* middle = static_cast<char*>(mempcpy(one, pattern, open - pattern));
  int result = GLOB_NOMATCH;
  for (const char* end = open; end != close && (result == 0 || result == GLOB_NOMATCH);) {
    const char* start = end + 1;
    end = find_plain(start, ",}", flags);
    stpcpy(static_cast<char*>(mempcpy(middle, start, end - start)), close + 1);
    if (const int error = add_alternatives(one, flags, on_error, found); error != GLOB_NOMATCH)
      result = error;
  }
  free(one);
  return result;
}

}  // namespace

int glob(const char* pattern, int flags, OnError on_error, glob_t* found) {
  if (flags & GLOB_BRACE) {
    if (!(flags & GLOB_APPEND)) *found = {0, nullptr, flags & GLOB_DOOFFS ? found->gl_offs : 0, {}};
    flags |= GLOB_APPEND;
    const int result = add_alternatives(pattern, flags & ~GLOB_NOCHECK, on_error, found);
    if (result != GLOB_NOMATCH || !(flags & GLOB_NOCHECK)) return result;
  }
  if ((flags & GLOB_NOMAGIC) && !strpbrk(pattern, "*?[\\")) flags |= GLOB_NOCHECK;
  return __musl_glob(pattern, flags, on_error, found);
}

void globfree(glob_t* found) { __musl_globfree(found); }
