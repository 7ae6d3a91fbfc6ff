// libstdc++ calls the functions of locales by glibc's inner names.

#include "libc/x86_64/other_name.inc"

OTHER_NAME __duplocale, duplocale
OTHER_NAME __freelocale, freelocale
OTHER_NAME __iswctype_l, iswctype_l
OTHER_NAME __newlocale, newlocale
OTHER_NAME __nl_langinfo_l, nl_langinfo_l
OTHER_NAME __strcoll_l, strcoll_l
OTHER_NAME __strftime_l, strftime_l
OTHER_NAME __strtod_l, strtod_l
OTHER_NAME __strtof_l, strtof_l
OTHER_NAME __strxfrm_l, strxfrm_l
OTHER_NAME __towlower_l, towlower_l
OTHER_NAME __towupper_l, towupper_l
OTHER_NAME __uselocale, uselocale
OTHER_NAME __wcscoll_l, wcscoll_l
OTHER_NAME __wcsftime_l, wcsftime_l
OTHER_NAME __wcsxfrm_l, wcsxfrm_l
OTHER_NAME __wctype_l, wctype_l
