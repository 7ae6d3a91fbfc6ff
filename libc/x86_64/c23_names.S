// C23's conversions to the integers that are as wide as long.

#include "libc/x86_64/other_name.inc"

OTHER_NAME __isoc23_strtoll, __isoc23_strtol
OTHER_NAME __isoc23_strtoimax, __isoc23_strtol
OTHER_NAME __isoc23_strtoull, __isoc23_strtoul
OTHER_NAME __isoc23_strtoumax, __isoc23_strtoul
OTHER_NAME __isoc23_wcstoll, __isoc23_wcstol
OTHER_NAME __isoc23_wcstoimax, __isoc23_wcstol
OTHER_NAME __isoc23_wcstoull, __isoc23_wcstoul
OTHER_NAME __isoc23_wcstoumax, __isoc23_wcstoul

// The locale, which comes last, makes no difference.
OTHER_NAME __isoc23_strtol_l, __isoc23_strtol
OTHER_NAME __isoc23_strtoll_l, __isoc23_strtol
OTHER_NAME __isoc23_strtoul_l, __isoc23_strtoul
OTHER_NAME __isoc23_strtoull_l, __isoc23_strtoul
