/* Stands in for libstdc++'s view of glibc's locales. Its own would call setlocale around each
 * number that it prints, which threads cannot share. Here every locale writes numbers alike. */
#ifndef _MINI_CXX_LOCALE_H
#define _MINI_CXX_LOCALE_H

#include <bits/locale_t.h>

#include <clocale>

#define _GLIBCXX_C_LOCALE_GNU 1
#define _GLIBCXX_NUM_CATEGORIES 6

namespace std {

typedef __locale_t __c_locale;

inline int __convert_from_v(const __c_locale&, char* __text, const int __size, const char* __format,
                            ...) {
  __builtin_va_list __arguments;
  __builtin_va_start(__arguments, __format);
  const int __length = __builtin_vsnprintf(__text, __size, __format, __arguments);
  __builtin_va_end(__arguments);
  return __length;
}

}  // namespace std

#endif
