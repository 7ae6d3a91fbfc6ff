/* Wide characters in printf and scanf, their wide families, and wide streams. */
#include <locale.h>
#include <time.h>
#include <wchar.h>

#include "support.h"

static void print_characters(void) {
  static const wchar_t* const wide_texts[] = {L"", L"abc", L"é€😀x", NULL};
  static const char* const texts[] = {"", "abc", "é€😀x"};
  const wchar_t* wide_text = PICK(wide_texts);
  const char* text = PICK(texts);
  const int width = between(-8, 8);
  const int precision = between(-1, 9);
  const wchar_t c = L"aé😀"[below(3)];
  int count = 0;
  SHOW(printf("[%*.*ls|%*lc]", width, precision, wide_text, width, c));
  wchar_t wide[64];
  const int length =
      swprintf(wide, between(20, 64), L"€%*.*ls|%*.*s|%*lc|%c%n|%05d %.2f%%", width, precision,
               wide_text, width, precision, text, width, c, 'q', &count, width, 1.5);
  if (length >= 0) printf("%d %ls ", count, wide);
  SHOW(length);
}

static void print_others(void) {
  static wchar_t wide[2000];
  SHOW(swprintf(wide, 64, L"%2$ls %1$d %3$Lg %2$.1ls", 7, L"αβ", 2.5L));
  printf("%ls\n", wide);
  SHOW(swprintf(wide, 4, L"abc"));
  SHOW(swprintf(wide, 3, L"abc"));
  SHOW(swprintf(wide, 0, L"a"));
  SHOW(swprintf(wide, 8, L"a%lcb", 0));
  TRY(swprintf(wide, 8, L"%s", "\xff"));
  TRY(snprintf(NULL, 0, "%lc", 0xd800));
  static wchar_t long_text[701];
  wmemset(long_text, L'€', 700);
  SHOW(swprintf(wide, COUNT(wide), long_text));
  SHOW(wcscmp(wide, long_text));
  const struct tm fields = {.tm_year = 99, .tm_mon = 2, .tm_mday = 4};
  SHOW(wcsftime(wide, 64, L"%Y年%m月 %b", &fields));
  printf("%ls\n", wide);
  SHOW(wcsftime(wide, 5, L"%Y年", &fields));
}

static void scan_characters(void) {
  static const char* const pieces[] = {"a", "é", "€", " ", "\u2003", "12", "-", ".5", "β", "x"};
  static const wchar_t* const formats[] = {L"%ls%n",     L"%2ls%n", L" %lc%n",  L"%l[a-zα-ω]%n",
                                           L"%3l[^€]%n", L"é%ls%n", L"%*d%S%n", L"%*f %ls%n"};
  char text[64];
  wchar_t wide[64];
  wchar_t found[64] = {0};
  char bytes[64] = "";
  int count = -1;
  random_text(text, pieces, COUNT(pieces), 6);
  mbstowcs(wide, text, COUNT(wide));
  const wchar_t* format = PICK(formats);
  int stored = swscanf(wide, format, found, &count);
  printf("%s by %ls: %d %d %ls", text, format, stored, count, found);
  stored = swscanf(wide, L"%3s", bytes);
  printf(", %d %s", stored, bytes);
  wmemset(found, 0, COUNT(found));
  stored = sscanf(text, below(2) ? "%2ls%n" : "%lc%n", found, &count);
  printf(", %d %d %ls\n", stored, count, found);
}

static void use_a_file(void) {
  FILE* file = fopen("text", "w+");
  SHOW(fwide(file, 0));
  SHOW(fputwc(L'é', file));
  SHOW(fwide(file, -1) > 0);
  SHOW(fputws(L"€ line\n", file) >= 0);
  SHOW(fwprintf(file, L"%d %ls\n", 42, L"αβγ"));
  /* Some of these straddle two buffers. */
  for (int i = 0; i < 5000; i++) putwc(L'€', file);
  SHOW(ftell(file));
  rewind(file);
  SHOW(fgetwc(file));
  SHOW(ftell(file));
  SHOW(ungetwc(L'😀', file));
  SHOW(ungetwc(WEOF, file));
  wchar_t line[32];
  printf("%ls", fgetws(line, COUNT(line), file));
  int number = 0;
  SHOW(fwscanf(file, L"%d %2ls", &number, line));
  printf("%d %ls %ls", number, line, fgetws(line + 8, 8, file));
  for (number = 0; getwc(file) == L'€';) number++;
  printf("%d %d %d\n", number, feof(file), ferror(file));

  file = freopen("text", "w", file);
  SHOW(fwide(file, 0));
  fputs("a\xff", file);
  SHOW(fwide(file, 1) < 0);
  SHOW(fwprintf(file, L"refused"));
  fclose(file);
  file = fopen("text", "r");
  SHOW(fgetwc(file));
  TRY((int)fgetwc(file));
  SHOW(ferror(file));
  fclose(file);
}

static void write_to_memory(void) {
  wchar_t* data = NULL;
  size_t size = 0;
  FILE* stream = open_wmemstream(&data, &size);
  for (int i = 0; i < 300; i++) fwprintf(stream, L"%d€", i);
  fflush(stream);
  printf("%zu %ld %ls\n", size, ftell(stream), data);
  fseek(stream, 2, SEEK_SET);
  fputws(L"αβ", stream);
  fclose(stream);
  printf("%zu %ls\n", size, data);
  free(data);
}

int main(void) {
  TRY(snprintf(NULL, 0, "%ls", L"é"));
  setlocale(LC_ALL, "C.UTF-8");
  for (int i = 0; i < 2000; i++) print_characters();
  print_others();
  for (int i = 0; i < 3000; i++) scan_characters();
  use_a_file();
  write_to_memory();
  fwprintf(stderr, L"%ls\n", L"é on stderr");
}
