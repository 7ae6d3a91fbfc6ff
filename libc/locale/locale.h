// The structure behind locale_t. The two locales, "C" and "C.UTF-8", differ only in their character
// set.
#pragma once

#include <locale.h>

#include "libc/x86_64/syscall.h"

namespace libc {
// The count includes LC_ALL, whose slot is not used.
constexpr int kCategories = LC_IDENTIFICATION + 1;
}  // namespace libc

// libstdc++ reads the three tables itself, at these offsets.
struct __locale_struct {
  const void* unused[libc::kCategories];
  const unsigned short* classes;
  const int* to_lower;
  const int* to_upper;
  // Each is the program's spelling of "C.UTF-8", or null for "C".
  const char* names[libc::kCategories];
};

namespace libc {

// Only its names are set.
extern __locale_struct global_locale;
// Null while the thread follows the global locale.
extern __thread locale_t thread_locale;

LIBC_INLINE locale_t current_locale() { return thread_locale ? thread_locale : &global_locale; }
LIBC_INLINE locale_t resolve(locale_t locale) {
  return locale == LC_GLOBAL_LOCALE ? &global_locale : locale;
}
LIBC_INLINE bool is_utf8(locale_t locale = current_locale()) { return locale->names[LC_CTYPE]; }

// Each may be indexed from -128 to 255.
const unsigned short* class_table();
const int* lower_case_table();
const int* upper_case_table();

}  // namespace libc
