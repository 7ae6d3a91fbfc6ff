// The locale in force. This file is separate from setlocale's, so that using printf does not link
// setlocale.

#include <stdlib.h>

#include "libc/locale/locale.h"
#include "libc/wide/utf8.h"

__locale_struct libc::global_locale;
__thread locale_t libc::thread_locale;

size_t __ctype_get_mb_cur_max() { return libc::is_utf8() ? libc::kLongestCharacter : 1; }

locale_t uselocale(locale_t locale) {
  locale_t old = libc::thread_locale ? libc::thread_locale : LC_GLOBAL_LOCALE;
  if (locale) libc::thread_locale = locale == LC_GLOBAL_LOCALE ? nullptr : locale;
  return old;
}
