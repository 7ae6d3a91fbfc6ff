/* __float128 to text and back, in each rounding mode. */
#include <fenv.h>

#include "support.h"

/* glibc declares these only to GCC. */
#ifdef __clang__
__float128 strtof128(const char*, char**);
int strfromf128(char*, size_t, const char*, __float128);
#endif

static void read_back(const char* text) {
  char* end = NULL;
  uint64_t words[2];
  errno = 0;
  const __float128 value = strtof128(text, &end);
  const int error = errno;
  memcpy(words, &value, sizeof words);
  printf("%s %016lx %016lx %td %d\n", text, words[1], words[0], end - text, error);
}

static void write_randomly(void) {
  static const int fields[] = {0, 1, 0x3fff, 0x7ffe, 0x7fff};
  static char text[5200];
  const uint64_t field = below(8) == 0   ? PICK(fields)
                         : below(8) == 0 ? below(0x7fff)
                                         : between(0x3fff - 200, 0x3fff + 200);
  uint64_t words[2] = {0, random_bits() >> 16};
  if (below(2)) words[0] = random_bits();
  if (below(8) == 0) words[1] = 0;
  words[1] |= (field | (uint64_t)below(2) << 15) << 48;
  __float128 value = 0;
  memcpy(&value, words, sizeof value);

  char format[16];
  const char letter = "aefgAEG"[below(7)];
  if (below(4) == 0) {
    snprintf(format, sizeof format, "%%%c", letter);
  } else {
    snprintf(format, sizeof format, "%%.%d%c", below(60), letter);
  }
  printf("%s %d ", format, strfromf128(text, below(8) ? sizeof text : 10, format, value));
  read_back(text);
}

int main(void) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  static const char* const texts[] = {"0.1", "1e27", "-3e-27", "1e4933", "1e-4966", "nan(5)", "x"};
  for (size_t mode = 0; mode < COUNT(modes); mode++) {
    fesetround(modes[mode]);
    for (size_t i = 0; i < COUNT(texts); i++) read_back(texts[i]);
    for (int i = 0; i < 1500; i++) write_randomly();
  }
  SHOW(strfromf128(NULL, 0, "%.3f", 12.5));
}
