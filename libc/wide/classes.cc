// The classes, cases and widths of wide characters. Past ASCII they come from musl's tables of
// Unicode, and in the "C" locale no such character has any.

#include <ctype.h>
#include <string.h>
#include <wctype.h>

#include "libc/base/ascii.h"
#include "libc/locale/locale.h"
#include "libc/wide/unpaired_letters.h"
#include "libc/wide/utf16.h"

using namespace libc;

extern "C" {
int __musl_iswalpha(wint_t);
int __musl_iswprint(wint_t);
wint_t __musl_towlower(wint_t);
wint_t __musl_towupper(wint_t);
int __musl_wcwidth(wchar_t);
}

namespace {

// The spaces at which a line may break.
bool is_wide_blank(wint_t c) {
  return c == 0x1680 || (in_range(c, 0x2000, 0x200a) && c != 0x2007) || c == 0x205f || c == 0x3000;
}

bool is_separator(wint_t c) { return c == 0x2028 || c == 0x2029; }

// Corrects musl, which rejects the three interlinear annotation characters and accepts the 32
// noncharacters from U+FDD0.
bool is_printable(wint_t c) {
  return (__musl_iswprint(c) && !in_range(c, 0xfdd0, 0xfdef)) || in_range(c, 0xfff9, 0xfffb);
}

// musl does not pair the circled letters, and gives the sharp s a capital that Unicode does not.
constexpr int kCircledCapitals = 0x24b6;
constexpr int kCircledSmalls = kCircledCapitals + 26;

wint_t upper_case_of(wint_t c) {
  if (in_range(c, kCircledSmalls, kCircledSmalls + 25)) return c - 26;
  return c == 0xdf ? c : __musl_towupper(c);
}

wint_t lower_case_of(wint_t c) {
  return in_range(c, kCircledCapitals, kCircledCapitals + 25) ? c + 26 : __musl_towlower(c);
}

template <size_t kCount>
bool is_among(const Range (&ranges)[kCount], wint_t c) {
  size_t low = 0;
  for (size_t high = kCount; low < high;) {
    const size_t middle = (low + high) / 2;
    if (ranges[middle].last < c) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < kCount && ranges[low].first <= c;
}

// Inline, so that a test of one class draws in only the tables that it needs.
LIBC_INLINE bool has_class(wint_t c, wctype_t bit, locale_t locale) {
  if (c < 0x80) return __ctype_table.__classes[128 + c] & bit;
  if (!is_utf8(resolve(locale)) || c > kLastCharacter) return false;
  switch (bit) {
    case _ISalnum:
    case _ISalpha:
      return __musl_iswalpha(c);
    case _ISblank:
      return is_wide_blank(c);
    case _IScntrl:
      return c < 0xa0 || is_separator(c);
    case _ISgraph:
      return is_printable(c) && !is_wide_blank(c);
    case _ISlower:
      return upper_case_of(c) != c || is_among(kUnpairedLower, c);
    case _ISprint:
      return is_printable(c);
    case _ISpunct:
      return is_printable(c) && !is_wide_blank(c) && !__musl_iswalpha(c);
    case _ISspace:
      return is_wide_blank(c) || is_separator(c);
    case _ISupper:
      return lower_case_of(c) != c || is_among(kUnpairedUpper, c);
    default:
      return false;
  }
}

struct NamedClass {
  char name[sizeof "xdigit"];
  unsigned short bit;
};

constexpr NamedClass kClasses[] = {{"alnum", _ISalnum}, {"alpha", _ISalpha}, {"blank", _ISblank},
                                   {"cntrl", _IScntrl}, {"digit", _ISdigit}, {"graph", _ISgraph},
                                   {"lower", _ISlower}, {"print", _ISprint}, {"punct", _ISpunct},
                                   {"space", _ISspace}, {"upper", _ISupper}, {"xdigit", _ISxdigit}};

// A wctrans_t points to one of these.
constexpr int kToLower = 0;
constexpr int kToUpper = 1;

}  // namespace

#define CLASS(name)                                                             \
  int isw##name(wint_t c) { return has_class(c, _IS##name, current_locale()); } \
  int isw##name##_l(wint_t c, locale_t locale) { return has_class(c, _IS##name, locale); }

CLASS(alnum)
CLASS(alpha)
CLASS(blank)
CLASS(cntrl)
CLASS(digit)
CLASS(graph)
CLASS(lower)
CLASS(print)
CLASS(punct)
CLASS(space)
CLASS(upper)
CLASS(xdigit)

int iswctype_l(wint_t c, wctype_t bit, locale_t locale) { return has_class(c, bit, locale); }
int iswctype(wint_t c, wctype_t bit) { return iswctype_l(c, bit, current_locale()); }

wctype_t wctype(const char* name) {
  for (const NamedClass& each : kClasses) {
    if (strcmp(each.name, name) == 0) return each.bit;
  }
  return 0;
}

wint_t towlower_l(wint_t c, locale_t locale) {
  return c >= 0x80 && is_utf8(resolve(locale)) ? lower_case_of(c) : to_lower(c);
}

wint_t towupper_l(wint_t c, locale_t locale) {
  return c >= 0x80 && is_utf8(resolve(locale)) ? upper_case_of(c) : to_upper(c);
}

wint_t towlower(wint_t c) { return towlower_l(c, current_locale()); }
wint_t towupper(wint_t c) { return towupper_l(c, current_locale()); }

wctrans_t wctrans(const char* name) {
  if (strcmp(name, "tolower") == 0) return &kToLower;
  return strcmp(name, "toupper") == 0 ? &kToUpper : nullptr;
}

wint_t towctrans_l(wint_t c, wctrans_t mapping, locale_t locale) {
  if (!mapping) return c;
  return *mapping == kToUpper ? towupper_l(c, locale) : towlower_l(c, locale);
}

wint_t towctrans(wint_t c, wctrans_t mapping) { return towctrans_l(c, mapping, current_locale()); }

int wcwidth(wchar_t c) {
  if (!has_class(c, _ISprint, current_locale())) return c == 0 ? 0 : -1;
  return c < 0x80 ? 1 : __musl_wcwidth(c);
}

int wcswidth(const wchar_t* text, size_t limit) {
  int total = 0;
  for (; limit != 0 && *text; limit--, text++) {
    const int width = wcwidth(*text);
    if (width < 0) return -1;
    total += width;
  }
  return total;
}

int wcsncasecmp_l(const wchar_t* a, const wchar_t* b, size_t limit, locale_t locale) {
  for (; limit != 0; limit--, a++, b++) {
    const int difference = *a == *b ? 0 : towlower_l(*a, locale) - towlower_l(*b, locale);
    if (difference != 0 || *a == 0) return difference;
  }
  return 0;
}

int wcscasecmp_l(const wchar_t* a, const wchar_t* b, locale_t locale) {
  return wcsncasecmp_l(a, b, SIZE_MAX, locale);
}
int wcsncasecmp(const wchar_t* a, const wchar_t* b, size_t limit) {
  return wcsncasecmp_l(a, b, limit, current_locale());
}
int wcscasecmp(const wchar_t* a, const wchar_t* b) { return wcsncasecmp(a, b, SIZE_MAX); }
