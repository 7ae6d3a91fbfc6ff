/* <string.h> and <ctype.h>, at every alignment and up against memory that is not there. */
#include <ctype.h>
#include <locale.h>
#include <signal.h>

#include "support.h"

static char* place_string(char* area, int length, int letters) {
  char* text = below(2) ? area + kArea - length - 1 : area + below(40);
  for (int i = 0; i < length; i++) text[i] = "abA\xe9,"[below(letters)];
  text[length] = '\0';
  return text;
}

static unsigned checksum(const char* bytes, size_t size) {
  unsigned sum = 0;
  while (size-- > 0) sum = sum * 31 + *bytes++;
  return sum;
}

static void search_and_compare(char* area, char* other_area) {
  const int letters = between(1, 5);
  const int size = below(below(10) ? 70 : 3000);
  const int other_size = below(below(2) ? 5 : size + 2);
  const char* a = place_string(area, size, letters);
  const char* b = place_string(other_area, other_size, below(2) ? letters : 2);
  const int c = (unsigned char)"ab,\xe9"[below(5)];
  const size_t limit = below(size + 2);
  printf("%zu %zu %ld %ld %ld ", strlen(a), strnlen(a, limit), offset(strchr(a, c), a),
         offset(strrchr(a, c), a), offset(strchrnul(a, c), a));
  printf("%ld %ld %ld %ld ", offset(memchr(a, c, limit), a), offset(memrchr(a, c, limit), a),
         offset(strstr(a, b), a), offset(strcasestr(a, b), a));
  printf("%ld %zu %zu %ld ", offset(memmem(a, size, b, other_size), a), strspn(a, b), strcspn(a, b),
         offset(strpbrk(a, b), a));
  printf("%d %d %d %d %d\n", sign(strcmp(a, b)), sign(strncmp(a, b, limit)),
         sign(memcmp(a, b, size < other_size ? size : other_size)), sign(strcasecmp(a, b)),
         sign(strncasecmp(a, b, limit)));
}

/* Long strings that are nearly alike reach the loops that short or random ones never do. */
static void compare_near_copies(char* area, char* other_area) {
  const int size = below(kArea - 50);
  const char* a = place_string(area, size, between(1, 3));
  char* b = memcpy(place_string(other_area, size, 1), a, size);
  if (size != 0 && below(2)) b[below(size)] ^= ' ';
  if (size != 0 && below(2)) b[below(size)] = "@`[{,"[below(6)];
  const size_t limit = below(size + 40);
  const char* needle = b + below(size + 1);
  printf("%d %d %d %d %ld %ld %ld ", sign(strcmp(a, b)), sign(strncmp(a, b, limit)),
         sign(strcasecmp(a, b)), sign(strncasecmp(a, b, limit)), offset(strstr(a, needle), a),
         offset(strcasestr(a, needle), a), offset(memmem(a, size, needle, strnlen(needle, 40)), a));
  const char* set = &"0123456789:;<=>?@[{,"[below(20)];
  const char* wide_set = &"0123456789:;<=>?abAB"[below(17)];
  printf("%zu %zu %ld %zu\n", strcspn(b, set), strspn(b, wide_set), offset(memchr(b, ',', size), b),
         strnlen(b, limit));
}

static void move_and_fill(char* area, char* other_area) {
  const int size = below(below(10) ? 140 : 5000);
  const int from = below(2) ? kArea - size : below(100);
  const int to = below(4) ? below(100) : kArea - size;
  for (int i = 0; i < size; i++) area[from + i] = random_bits();
  SHOW(offset(memcpy(other_area + to, area + from, size), other_area));
  SHOW(offset(memmove(area + to, area + from, size), area));
  SHOW(offset(memset(other_area + below(100), below(512), below(size + 1)), other_area));
  printf("%x %x\n", checksum(area, kArea), checksum(other_area, kArea));
}

static void copy_and_split(void) {
  char buffer[32];
  memset(buffer, 'x', sizeof buffer);
  SHOW(stpncpy(buffer, "abc", 6) - buffer);
  SHOW(checksum(strncpy(buffer + 8, "too long", 3), 8));
  TEXT(strncat(strcat(strcpy(buffer, "one"), ",,two;"), "three four", 5));
  char* copy = strdup(buffer);
  for (char* token = strtok(buffer, ",;"); token; token = strtok(NULL, ",;")) TEXT(token);
  for (char *rest = copy, *token = NULL; (token = strsep(&rest, ",;"));) TEXT(token);
  free(copy);
  TEXT(copy = strndup("abcdef", 2));
  free(copy);
  SHOW(offset(memccpy(buffer, "a:b", ':', 3), buffer));
  SHOW(strxfrm(buffer, "word", sizeof buffer));
  SHOW(sign(strcoll("a", "B")));
  SHOW(ffs(40));
  TEXT(basename("/a/b"));
  TEXT(basename("a/"));
}

/* Trying each place in turn would take hours. */
static void search_repetitive_text(void) {
  const size_t size = 4 << 20;
  char* text = calloc(size + 1, 1);
  char* needle = strdup((char*)memset(text, 'a', size) + size / 2);
  needle[size / 4] = 'b';
  SHOW(offset(strstr(text, needle), text));
  SHOW(offset(strcasestr(text, needle), text));
  text[size / 2] = 'b';
  SHOW(offset(strcasestr(text, needle), text));
  SHOW(offset(strstr(text, needle), text));
  free(needle);
  free(text);
}

static void describe_characters_and_errors(void) {
  static int (*const classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                                        islower, isprint, ispunct, isspace, isupper, isxdigit};
  for (int c = EOF; c < 256; c++) {
    for (size_t i = 0; i < COUNT(classes); i++) putchar(classes[i](c) ? '1' : '0');
    printf(" %d %d\n", tolower(c), toupper(c));
  }
  char buffer[64];
  for (int error = -2; error < 140; error++)
    printf("%s; %s\n", strerror(error), strerror_r(error, buffer, sizeof buffer));
  for (int number = 0; number < 32; number++) TEXT(strsignal(number));
  TEXT(setlocale(LC_ALL, NULL));
  TEXT(setlocale(LC_NUMERIC, "POSIX"));
  TEXT(setlocale(LC_ALL, "no_SUCH.locale"));
  TEXT(localeconv()->decimal_point);
  wchar_t wide[8];
  SHOW(mbstowcs(wide, "abc", 8));
  SHOW(wcstombs(buffer, wide, 2));
  SHOW(mblen("", 1));
}

int main(void) {
  char* area = fenced_area();
  char* other_area = fenced_area();
  for (int i = 0; i < 20000; i++) search_and_compare(area, other_area);
  for (int i = 0; i < 2000; i++) compare_near_copies(area, other_area);
  for (int i = 0; i < 4000; i++) move_and_fill(area, other_area);
  copy_and_split();
  search_repetitive_text();
  describe_characters_and_errors();
}
