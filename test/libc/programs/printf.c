/* printf on random directives and values, in every rounding mode. */
#include <fenv.h>
#include <limits.h>
#include <stddef.h>

#include "support.h"

static char text[8192];

static void random_directive(char* format, const char* length, const char* conversions) {
  *format++ = '%';
  for (const char* flag = "-+ #0"; *flag; flag++) {
    if (below(4) == 0) *format++ = *flag;
  }
  if (below(2)) format += sprintf(format, "%d", between(1, 30));
  if (below(3)) format += sprintf(format, ".%d", below(20) ? below(22) : below(1200));
  sprintf(format, "%s%c|", length, conversions[below(strlen(conversions))]);
}

/* glibc drops the zeros of "%#g" when rounding carries it into exponent form, against ISO C. */
static int glibc_is_wrong(const char* format, long double value) {
  const long double size = value < 0 ? -value : value;
  char digits[32];
  snprintf(digits, sizeof digits, "%.0Le", size);
  return strchr(format, '#') && strpbrk(format, "gG") && size > 9 && digits[0] != '2' &&
         (digits[0] == '9' || digits[0] == '1');
}

static void one_case(void) {
  static const char* const lengths[] = {"hh", "h", "", "l", "ll", "j", "z", "t"};
  static const char* const strings[] = {"", "a", "hello", "two words", "\xff\x80", NULL};
  const size_t size = below(10) ? sizeof text : (size_t)between(1, 12);
  char format[32];
  int length = 0;
  const int kind = below(8);
  if (kind < 2) {
    random_directive(format, PICK(lengths), "diuoxX");
    length = snprintf(text, size, format, random_integer());
  } else if (kind == 2) {
    random_directive(format, "", "s");
    length = snprintf(text, size, format, PICK(strings));
  } else if (kind == 3) {
    random_directive(format, "", "cp");
    length = snprintf(text, size, format, (long)below(127));
  } else if (kind == 4) {
    random_directive(format, "L", "aAeEfFgG");
    const long double value = random_long_double();
    if (glibc_is_wrong(format, value)) return;
    length = snprintf(text, size, format, value);
  } else {
    random_directive(format, "", "aAeEfFgG");
    const double value = random_double();
    if (glibc_is_wrong(format, value)) return;
    length = snprintf(text, size, format, value);
  }
  printf("%s %d %s\n", format, length, text);
}

static void fixed_cases(void) {
  int count = 0;
  signed char small_count = 0;
  char* allocated = NULL;
  printf("%3$s %1$d %2$.*4$f %5$Lg %1$x %%\n", 255, 2.5, "third", 3, 1e100L);
  printf("[%*d] [%-*d] [%.*d] [%*.*f]\n", -5, 1, 5, 2, -3, 3, 8, 2, 3.14159);
  printf("abc%nde%hhn\n", &count, &small_count);
  SHOW(count * 10 + small_count);
  errno = ENOENT;
  printf("%m [%10.4m] %'d %lc %ls [%5.2ls]\n", 1234567, 'x', L"wide", L"wide");
  SHOW(asprintf(&allocated, "%5000d|", 7));
  TEXT(allocated + 4998);
  free(allocated);
  SHOW(snprintf(NULL, 0, "%s%d", "ab", 100));
  TRY(snprintf(text, sizeof text, "%ls", L"\x1234"));
  // NOLINTNEXTLINE(clang-diagnostic-format-truncation): the overflow is what is tested
  TRY(snprintf(text, sizeof text, "%2147483648d", 1));
  fflush(stdout);
  SHOW(dprintf(1, "%2000s\n", "direct"));
}

int main(void) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  fixed_cases();
  for (size_t mode = 0; mode < COUNT(modes); mode++) {
    fesetround(modes[mode]);
    for (int i = mode == 0 ? 60000 : 8000; i > 0; i--) one_case();
  }
}
