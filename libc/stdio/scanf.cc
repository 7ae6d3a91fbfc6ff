// The scanf and wscanf families: each chooses where the text comes from.

#include "libc/format/scan.h"

using namespace libc;

namespace {

LIBC_INLINE int scan_from(FILE* stream, const char* format, va_list arguments, Standard standard) {
  const StreamGuard guard(stream);
  return scan(ByteSource(stream), format, arguments, standard);
}

LIBC_INLINE int scan_from(FILE* stream, const wchar_t* format, va_list arguments,
                          Standard standard) {
  const StreamGuard guard(stream);
  return make_wide(*stream) ? scan(WideSource(stream), format, arguments, standard) : EOF;
}

LIBC_INLINE int scan_from(const char* text, const char* format, va_list arguments,
                          Standard standard) {
  return scan(ByteSource(text), format, arguments, standard);
}

LIBC_INLINE int scan_from(const wchar_t* text, const wchar_t* format, va_list arguments,
                          Standard standard) {
  return scan(WideSource(text), format, arguments, standard);
}

}  // namespace

// Defines a function and its v form. The last arguments are the parameters before the format.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define SCANNER(prefix, name, standard, Char, input, ...)                           \
  extern "C" int prefix##v##name(__VA_ARGS__ __VA_OPT__(, ) const Char* format,     \
                                 va_list arguments) {                               \
    return scan_from(input, format, arguments, standard);                           \
  }                                                                                 \
  extern "C" int prefix##name(__VA_ARGS__ __VA_OPT__(, ) const Char* format, ...) { \
    va_list arguments;                                                              \
    va_start(arguments, format);                                                    \
    const int stored = prefix##v##name(__VA_OPT__(input, ) format, arguments);      \
    va_end(arguments);                                                              \
    return stored;                                                                  \
  }

#define FAMILY(prefix, standard)                                         \
  SCANNER(prefix, fscanf, standard, char, stream, FILE* stream)          \
  SCANNER(prefix, sscanf, standard, char, text, const char* text)        \
  SCANNER(prefix, scanf, standard, char, stdin)                          \
  SCANNER(prefix, fwscanf, standard, wchar_t, stream, FILE* stream)      \
  SCANNER(prefix, swscanf, standard, wchar_t, text, const wchar_t* text) \
  SCANNER(prefix, wscanf, standard, wchar_t, stdin)
// NOLINTEND(bugprone-macro-parentheses)

FAMILY(, Standard::kC17)
// Headers of glibc 2.38 and later call C23's by these names.
FAMILY(__isoc23_, Standard::kC23)
