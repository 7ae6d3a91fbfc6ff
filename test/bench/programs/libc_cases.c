/* usage: libc_cases CASE ROUNDS
 *
 * Repeats one call of the libc on an input that is hard for it. The program is built on both libcs.
 * A case is a function's name, a colon and the kind of input. */
#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kLong = 16 << 10, kNeedle = 256 };

static char text[kLong + 1];
static char other_room[kLong + 8];
/* It is not aligned as `text` is. */
static char* const other = other_room + 5;
static FILE* file;
static regex_t compiled;

static void repeat(char* to, const char* unit, size_t size) {
  for (size_t i = 0, period = strlen(unit); i < size; i++) to[i] = unit[i % period];
  to[size] = '\0';
}

static void scramble(char* to, const char* letters, size_t size) {
  for (size_t i = 0, count = strlen(letters); i < size; i++) to[i] = letters[rand() % count];
}

static int prepare(const char* input) {
  const char* const letters = "abcdefghijklmnopqrstuvwxyz";
  scramble(text, letters, kLong);
  if (strcmp(input, "equal") == 0 || strcmp(input, "word") == 0) {
    text[*input == 'w' ? 7 : kLong] = '\0';
    memcpy(other, text, kLong);
  } else if (strcmp(input, "other-case") == 0) {
    for (size_t i = 0; i < kLong; i++) other[i] = toupper(text[i]);
  } else if (strcmp(input, "small-set") == 0 || strcmp(input, "near") == 0) {
    repeat(other, " \t\n,;", 5);
    if (*input == 'n') text[3] = ',';
  } else if (strcmp(input, "large-set") == 0) {
    repeat(other, "0123456789 \t\n,;:!?()[]{}", 24);
  } else if (strcmp(input, "letters") == 0) {
    repeat(other, letters, 26);
  } else if (strcmp(input, "absent") == 0 || strcmp(input, "line") == 0) {
    repeat(other, "needle", 6);
    if (*input == 'l') repeat(text, "a line of text that needs no needle", 35);
  } else if (strcmp(input, "run") == 0 || strcmp(input, "periodic") == 0) {
    repeat(text, *input == 'r' ? "a" : "ab", kLong);
    repeat(other, *input == 'r' ? "a" : "ab", kNeedle);
    other[kNeedle / 2] = 'b';
  } else if (strcmp(input, "two-letters") == 0) {
    scramble(text, "ab", kLong);
    scramble(other, "ab", 32);
  } else if (strcmp(input, "literal") == 0) {
    repeat(text, "a", 2000);
    return regcomp(&compiled, text, 0) == 0;
  } else if (strcmp(input, "words") == 0) {
    scramble(other, letters, 200 * 8 - 1);
    for (size_t at = 7; at < 199 * 8; at += 8) other[at] = '|';
    return regcomp(&compiled, other, REG_EXTENDED) == 0;
  } else if (strcmp(input, "file") == 0) {
    file = tmpfile();
    return file && fputs(text, file) >= 0 && fseek(file, 100, SEEK_SET) == 0 && getc(file) != EOF;
  } else {
    return strcmp(input, "any") == 0;
  }
  return 1;
}

static long count_classes(void) {
  long count = 0;
  for (const char* at = text; *at; at++) count += !isalpha(*at) + !isspace(*at) + tolower(*at);
  return count;
}

static long set_variable(long round) {
  char value[24];
  snprintf(value, sizeof value, "%ld", round);
  return setenv("COUNTER", value, 1);
}

static long fill_block(void) {
  char* volatile block = malloc(3 << 20);
  for (size_t at = 0; at < 3 << 20; at += 64) block[at] = 1;
  free(block);
  return 0;
}

static long grow_block(void) {
  char* volatile block = NULL;
  for (size_t size = 4096; size <= 16 << 20; size *= 2) {
    char* grown = realloc(block, size);
    if (grown == NULL) abort();
    block = grown;
    memset(block + size / 2, 1, size / 2);
  }
  free(block);
  return 0;
}

/* The barrier keeps the compiler from making the call only once. */
#define CASE(name, call)                                     \
  if (strcmp(function, name) == 0) {                         \
    for (long round = 0; round < rounds; round++)            \
      __asm__ volatile("" : : "r"((long)(call)) : "memory"); \
    return 0;                                                \
  }

int main(int argc, char** argv) {
  char* input = argc == 3 ? argv[1] : NULL;
  const char* function = strsep(&input, ":");
  if (!function || !input || !prepare(input)) return 2;
  const long rounds = atol(argv[2]);
  CASE("strlen", strlen(text))
  CASE("strcmp", strcmp(text, other))
  CASE("strcasecmp", strcasecmp(text, other))
  CASE("strcspn", strcspn(text, other))
  CASE("strspn", strspn(text, other))
  CASE("strstr", strstr(text, other))
  CASE("strcasestr", strcasestr(text, other))
  CASE("memmem", memmem(text, kLong, other, strlen(other)))
  CASE("ctype", count_classes())
  CASE("ftell", ftell(file))
  CASE("fnmatch", fnmatch("*[0-9a-fA-F_][xyz]", "some/long/file_name.txt", 0))
  CASE("regexec", regexec(&compiled, text, 1, &(regmatch_t){0}, 0))
  CASE("setenv", set_variable(round))
  CASE("malloc", fill_block())
  CASE("realloc", grow_block())
  return 2;
}
