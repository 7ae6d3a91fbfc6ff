// The classes and cases of bytes, as tables. <ctype.h> and libstdc++ read them.

#define __NO_CTYPE
#include <ctype.h>

#include "libc/base/ascii.h"
#include "libc/locale/locale.h"

using namespace libc;

namespace {

// Each table may be indexed by a negative char too.
constexpr int kBelowZero = 128;
constexpr int kSize = kBelowZero + 256;

constexpr unsigned short classes_of(int c) {
  const bool visible = in_range(c, '!', '~');
  return _ISupper * is_upper(c) | _ISlower * is_lower(c) | _ISalpha * is_alpha(c) |
         _ISdigit * is_digit(c) | _ISxdigit * (digit_value(c) < 16) | _ISspace * is_space(c) |
         _ISprint * (visible || c == ' ') | _ISgraph * visible |
         _ISblank * (c == ' ' || c == '\t') | _IScntrl * (in_range(c, 0, 0x1f) || c == 0x7f) |
         _ISpunct * (visible && !is_alnum(c)) | _ISalnum * is_alnum(c);
}

struct CaseTable {
  constexpr explicit CaseTable(bool upper) {
    for (int c = -kBelowZero; c < 256; c++)
      cases[kBelowZero + c] = c < -1 ? c + 256 : upper ? to_upper(c) : to_lower(c);
  }
  int cases[kSize] = {};
};

constexpr CaseTable kLower(false);
constexpr CaseTable kUpper(true);

}  // namespace

constinit const struct __ctype_table __ctype_table = [] {
  struct __ctype_table table = {};
  for (int c = 0; c < 128; c++) table.__classes[kBelowZero + c] = classes_of(c);
  return table;
}();

const unsigned short* libc::class_table() { return __ctype_table.__classes + kBelowZero; }
const int* libc::lower_case_table() { return kLower.cases + kBelowZero; }
const int* libc::upper_case_table() { return kUpper.cases + kBelowZero; }

// Code that was compiled with glibc's <ctype.h> finds the tables through these.

extern "C" const unsigned short* const* __ctype_b_loc() {
  static const unsigned short* const table = __ctype_table.__classes + kBelowZero;
  return &table;
}

extern "C" const int* const* __ctype_tolower_loc() {
  static const int* const table = kLower.cases + kBelowZero;
  return &table;
}

extern "C" const int* const* __ctype_toupper_loc() {
  static const int* const table = kUpper.cases + kBelowZero;
  return &table;
}
