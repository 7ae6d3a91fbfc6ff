// nl_langinfo. libstdc++ asks for more items than <langinfo.h> names, by glibc's numbers.

#include <langinfo.h>
#include <stdint.h>
#include <stdlib.h>

#include "libc/base/ascii.h"
#include "libc/locale/locale.h"

using namespace libc;

namespace {

// For these four items, the result is a wide character cast to a pointer.
constexpr nl_item kWideDecimalPoint = 0x10003;
constexpr nl_item kWideThousandsSeparator = 0x10004;
constexpr nl_item kWideMoneyPoint = 0x4002b;
constexpr nl_item kWideMoneySeparator = 0x4002c;
// The numbers in struct lconv, each as a string of one byte.
constexpr nl_item kFirstMoneyNumber = 0x40007;
constexpr nl_item kLastMoneyNumber = 0x40015;
// From kWideTimes on, the items from ABDAY_1 to T_FMT_AMPM are repeated as wide strings. The wide
// items for eras follow them.
constexpr nl_item kWideTimes = 0x20034;
constexpr nl_item kLastWideEra = 0x20064;
constexpr nl_item kAbbreviatedAltMonths = 0x20087;

#define TIME_TEXTS(L)                                                                             \
  {                                                                                               \
    L##"Sun", L##"Mon", L##"Tue", L##"Wed", L##"Thu", L##"Fri", L##"Sat", L##"Sunday",            \
        L##"Monday", L##"Tuesday", L##"Wednesday", L##"Thursday", L##"Friday", L##"Saturday",     \
        L##"Jan", L##"Feb", L##"Mar", L##"Apr", L##"May", L##"Jun", L##"Jul", L##"Aug", L##"Sep", \
        L##"Oct", L##"Nov", L##"Dec", L##"January", L##"February", L##"March", L##"April",        \
        L##"May", L##"June", L##"July", L##"August", L##"September", L##"October", L##"November", \
        L##"December", L##"AM", L##"PM", L##"%a %b %e %H:%M:%S %Y", L##"%m/%d/%y", L##"%H:%M:%S", \
        L##"%I:%M:%S %p"                                                                          \
  }
constexpr int kTimeItems = T_FMT_AMPM - ABDAY_1 + 1;
constexpr const char* kTimeTexts[kTimeItems] = TIME_TEXTS();
constexpr const wchar_t* kWideTimeTexts[kTimeItems] = TIME_TEXTS(L);

const void* time_item(nl_item item) {
  if (in_range(item, ALTMON_1, ALTMON_12)) item += MON_1 - ALTMON_1;
  if (in_range(item, kAbbreviatedAltMonths, kAbbreviatedAltMonths + 11))
    item += ABMON_1 - kAbbreviatedAltMonths;
  if (item <= T_FMT_AMPM) return kTimeTexts[item - ABDAY_1];
  if (in_range(item, kWideTimes, kWideTimes + kTimeItems - 1))
    return kWideTimeTexts[item - kWideTimes];
  if (in_range(item, kWideTimes, kLastWideEra)) return L"";
  return item == _DATE_FMT ? "%a %b %e %H:%M:%S %Z %Y" : "";
}

const void* find_item(nl_item item, locale_t locale) {
  const int category = item >> 16;
  if (!in_range(category, 0, kCategories - 1) || category == LC_ALL) return "";
  if (item == NL_LOCALE_NAME(category))
    return locale->names[category] ? locale->names[category] : "C";
  if (category == LC_TIME) return time_item(item);
  switch (item) {
    case CODESET:
      return is_utf8(locale) ? "UTF-8" : "ANSI_X3.4-1968";
    case RADIXCHAR:
      return ".";
    case CRNCYSTR:
      return "-";
    case YESEXPR:
      return "^[yY]";
    case NOEXPR:
      return "^[nN]";
    case kWideDecimalPoint:
      return reinterpret_cast<const void*>(uintptr_t{L'.'});
    case kWideThousandsSeparator:
    case kWideMoneyPoint:
    case kWideMoneySeparator:
      return nullptr;
    default:
      return in_range(item, kFirstMoneyNumber, kLastMoneyNumber) ? "\377" : "";
  }
}

}  // namespace

char* nl_langinfo_l(nl_item item, locale_t locale) {
  return static_cast<char*>(const_cast<void*>(find_item(item, resolve(locale))));
}

char* nl_langinfo(nl_item item) { return nl_langinfo_l(item, current_locale()); }

int rpmatch(const char* answer) {
  return to_lower(*answer) == 'y' ? 1 : to_lower(*answer) == 'n' ? 0 : -1;
}
