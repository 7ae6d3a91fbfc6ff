/* Wide characters: conversion, classes, strings and numbers, in both locales. */
#include <inttypes.h>
#include <locale.h>
#include <uchar.h>
#include <wchar.h>
#include <wctype.h>

#include "support.h"

static void convert_bytes(void) {
  static const char* const pieces[] = {"a",
                                       "b",
                                       "é",
                                       "€",
                                       "😀",
                                       "\xc3",
                                       "\x80",
                                       "\xe0\x80\x80",
                                       "\xed\xa0\x80",
                                       "\xff",
                                       "\xf4\x90\x80\x80",
                                       "é",
                                       "€"};
  char text[64];
  random_text(text, pieces, COUNT(pieces), 5);
  mbstate_t state = {0};
  long length = 0;
  for (size_t at = 0, size = strlen(text) + 1; at < size && length != -1;) {
    const size_t given = between(1, size - at < 4 ? size - at : 4);
    wchar_t c = '?';
    length = mbrtowc(&c, text + at, given, &state);
    printf("%ld:%x:%d ", length, c, length == -1 || mbsinit(&state));
    at += length == -2 ? given : length == 0 ? 1 : (size_t)length;
  }
  printf("%d %ld ", mblen(text, strlen(text) + 1), (long)mbstowcs(NULL, text, 0));
  if (length == -1) return (void)putchar('\n');

  wchar_t wide[16] = {0};
  const char* source = text;
  state = (mbstate_t){0};
  length = mbsrtowcs(wide, &source, between(1, 7), &state);
  printf("%ld %ld ", length, offset(source, text));
  source = text;
  length = mbsnrtowcs(wide, &source, between(1, 12), 16, &state);
  printf("%ld %ld %d ", length, offset(source, text), mbsinit(&state) != 0);
  mbstowcs(wide, text, 16);
  char back[64] = "";
  const wchar_t* rest = wide;
  state = (mbstate_t){0};
  length = wcsnrtombs(back, &rest, between(1, 6), between(1, 12), &state);
  printf("%ld %ld %s %ld\n", length, offset(rest, wide), back, (long)wcstombs(NULL, wide, 0));
}

static void convert_characters(void) {
  static const wchar_t samples[] = {0,       'a',      0x7f,     0x80,       0x7ff,
                                    0x800,   0xd7ff,   0xd800,   0xdfff,     0xffff,
                                    0x10000, 0x10ffff, 0x110000, 0x7fffffff, -1};
  for (size_t i = 0; i < COUNT(samples); i++) {
    char bytes[8] = "";
    mbstate_t state = {0};
    TRY(wcrtomb(bytes, samples[i], &state));
    printf("%s %d %d\n", bytes, wctomb(bytes, samples[i]), wctob(samples[i]));
  }
  for (int byte = EOF; byte < 256; byte++) SHOW(btowc(byte));
  SHOW(mbrtowc(NULL, NULL, 0, NULL));
  SHOW(mbrlen("a", 0, NULL));
  SHOW(wcrtomb(NULL, 0x20ac, NULL));
}

static void convert_units(void) {
  const char* text = "a€😀";
  mbstate_t in = {0};
  mbstate_t out = {0};
  for (long length = 1; length != 0; text += length > 0 ? length : 0) {
    char16_t unit = 0;
    char bytes[8] = "";
    length = mbrtoc16(&unit, text, strlen(text) + 1, &in);
    const long written = c16rtomb(bytes, unit, &out);
    printf("%ld %x %ld %s\n", length, unit, written, bytes);
  }
  char32_t c = 0;
  char bytes[8] = "";
  SHOW(mbrtoc32(&c, "😀", 4, &in));
  SHOW(c32rtomb(bytes, c, &out));
  TRY(c16rtomb(bytes, 0xdc00, &out));
}

static void classify(wint_t first, wint_t last) {
  static const char* const names[] = {"alnum", "alpha", "blank", "cntrl", "digit", "graph",
                                      "lower", "print", "punct", "space", "upper", "xdigit"};
  static int (*const tests[])(wint_t) = {iswalnum, iswalpha, iswblank, iswcntrl,
                                         iswdigit, iswgraph, iswlower, iswprint,
                                         iswpunct, iswspace, iswupper, iswxdigit};
  for (wint_t c = first; c - first <= last - first; c++) {
    /* Unicode 16 gave two letters capitals, and made letters of some combining marks. */
    if (c == 0x19b || c == 0x264 || (c >= 0x363 && c <= 0x36f)) continue;
    printf("%x ", c);
    for (size_t i = 0; i < COUNT(tests); i++)
      putchar('0' + !!tests[i](c) + 2 * !!iswctype(c, wctype(names[i])));
    printf(" %x %x %x %d\n", towlower(c), towupper(c), towctrans(c, wctrans("toupper")),
           wcwidth(c));
  }
}

/* The two libcs have different versions of Unicode, so these are blocks that have long been full.
 */
static void classify_blocks(void) {
  classify(0, 0x36f);
  classify(0x400, 0x52f);
  classify(0x1e00, 0x1eff);
  classify(0x2000, 0x2064);
  classify(0x2190, 0x23ff);
  classify(0x3000, 0x303f);
  classify(0x4e00, 0x4e10);
  classify(0xd800, 0xd801);
  classify(0xfffc, 0x1000b);
  classify(0x1f600, 0x1f64f);
  classify(WEOF, WEOF);
  SHOW(wctype("none"));
  SHOW(wcswidth(L"a中\x301", 3));
  SHOW(wcswidth(L"a\tb", 3));
}

static wchar_t* place_wide(char* area, int length, int letters) {
  wchar_t* text = below(2) ? (wchar_t*)(area + kArea) - length - 1 : (wchar_t*)area + below(9);
  for (int i = 0; i < length; i++) text[i] = L"abA\xe9\xc9"[below(letters)];
  text[length] = 0;
  return text;
}

static void search_and_compare(char* area, char* other_area) {
  const int letters = between(1, 5);
  const int size = below(below(10) ? 30 : 900);
  const wchar_t* a = place_wide(area, size, letters);
  const wchar_t* b = place_wide(other_area, below(below(2) ? 9 : size + 2), letters);
  const wchar_t c = L"ab\xe9"[below(4)];
  const size_t limit = below(size + 2);
  printf("%zu %zu %ld %ld %ld %ld %ld ", wcslen(a), wcsnlen(a, limit), offset(wcschr(a, c), a),
         offset(wcsrchr(a, c), a), offset(wcschrnul(a, c), a), offset(wmemchr(a, c, limit), a),
         offset(wcsstr(a, b), a));
  printf("%zu %zu %ld %d %d %d %d %d\n", wcsspn(a, b), wcscspn(a, b), offset(wcspbrk(a, b), a),
         sign(wcscmp(a, b)), sign(wcsncmp(a, b, limit)), sign(wmemcmp(a, b, wcsnlen(b, size))),
         sign(wcscasecmp(a, b)), sign(wcsncasecmp(a, b, limit)));
}

static void copy_and_split(void) {
  wchar_t buffer[32];
  wmemset(buffer, L'x', 31)[31] = 0;
  SHOW(wcpncpy(buffer, L"abc", 6) - buffer);
  printf("%ls\n", wcsncpy(buffer + 8, L"too long", 3));
  printf("%ls\n", wcsncat(wcscat(wcscpy(buffer, L"one"), L",,two;"), L"three four", 5));
  wchar_t* copy = wcsdup(wmemmove(buffer + 1, buffer, 3));
  wchar_t* rest = NULL;
  for (wchar_t* token = wcstok(copy, L",;", &rest); token; token = wcstok(NULL, L",;", &rest))
    printf("%ls\n", token);
  free(copy);
  SHOW(wcpcpy(wmempcpy(buffer, L"ab", 2), L"cd") - buffer);
}

static void read_number(void) {
  static const char* const pieces[] = {" ",
                                       "\u2003",
                                       "-",
                                       "+",
                                       "0",
                                       "0x",
                                       "17",
                                       ".",
                                       "e",
                                       "p",
                                       "inf",
                                       "inity",
                                       "nan",
                                       "(",
                                       ")",
                                       "é",
                                       "99999999999999999999",
                                       "000000000000000000000000000000000000000000000000000000001"};
  char text[512];
  wchar_t wide[512] = {0};
  random_text(text, pieces, COUNT(pieces), 6);
  if (mbstowcs(wide, text, COUNT(wide)) == (size_t)-1) return;
  wchar_t* ends[4];
  const int base = below(3) * 8;
  errno = 0;
  const long integer = wcstol(wide, &ends[0], base);
  const uintmax_t natural = wcstoumax(wide, &ends[1], base);
  const int error = errno;
  const double real = wcstod(wide, &ends[2]);
  const long double long_real = wcstold(wide, &ends[3]);
  printf("%s: %ld %ju %d %a %La %a", text, integer, natural, error, real, long_real,
         wcstof(wide, NULL));
  for (size_t i = 0; i < COUNT(ends); i++) printf(" %td", ends[i] - wide);
  putchar('\n');
}

int main(void) {
  char* area = fenced_area();
  char* other_area = fenced_area();
  for (int utf8 = 0; utf8 < 2; utf8++) {
    TEXT(setlocale(LC_ALL, utf8 ? "C.UTF-8" : "C"));
    for (int i = 0; i < 3000; i++) convert_bytes();
    convert_characters();
    classify_blocks();
    for (int i = 0; i < 3000; i++) search_and_compare(area, other_area);
    for (int i = 0; i < 3000; i++) read_number();
  }
  convert_units();
  copy_and_split();
}
