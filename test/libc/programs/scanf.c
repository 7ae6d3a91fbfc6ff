/* scanf on random directives and text, from strings and from streams. */
#include "support.h"

static void one_case(void) {
  static const char* const pieces[] = {"0",        "1",   "42", "077", "9", "99999999999999999999",
                                       "-",        "+",   ".",  ".5",  "e", "e-2",
                                       "0x",       "1F",  "p3", " ",   " ", "\n",
                                       ",",        "abc", "]",  "^",   "%", "inf",
                                       "infinity", "nan"};
  static const char* const conversions[] = {
      "d",  "i",  "u",  "o", "x", "hhd", "hi",    "ld",    "llu",     "zx",    "f",
      "lf", "Lg", "le", "a", "s", "c",   "[a-c]", "[^ ,]", "[]0-9-]", "[^]^]", "p"};
  static const char* const separators[] = {"", "", "", " ", ",", "%%", "%*d", "%*s", "%*c"};
  char input[256];
  char format[64];
  random_text(input, pieces, COUNT(pieces), 7);
  char* at = format;
  for (int i = 0; i < 2; i++) {
    at = stpcpy(stpcpy(at, PICK(separators)), "%");
    if (below(3) == 0) at += sprintf(at, "%d", between(3, 9));
    at = stpcpy(at, PICK(conversions));
  }
  stpcpy(at, "%n");

  _Alignas(16) unsigned char values[2][256] = {{0}};
  int used = -1;
  int stored = 0;
  if (*input && below(2)) {
    FILE* stream = fmemopen(input, strlen(input), "r");
    stored = fscanf(stream, format, values[0], values[1], &used);
    fclose(stream);
  } else {
    stored = sscanf(input, format, values[0], values[1], &used);
  }
  for (char* newline = input; (newline = strchr(newline, '\n'));) *newline = '$';
  printf("\"%s\" \"%s\": %d %d", input, format, stored, used);
  for (int i = 0; i < 20; i++) printf("%s%02x", i % 10 ? "" : " ", values[i / 10][i % 10]);
  putchar('\n');
}

int main(void) {
  char* word = NULL;
  int first = 0;
  int second = 0;
  SHOW(sscanf("  allocated word", "%ms", &word));
  TEXT(word);
  free(word);
  SHOW(sscanf(" ", "%ms", &word));
  TEXT(word);
  SHOW(sscanf("1 2", "%2$d %1$d", &first, &second));
  SHOW(first * 10 + second);

  char digits[1000] = "0.";
  double value = 0;
  memset(digits + 2, '3', sizeof digits - 3);
  SHOW(sscanf(digits, "%lf", &value));
  printf("%a\n", value);

  for (int i = 0; i < 40000; i++) one_case();
}
