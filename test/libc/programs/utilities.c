/* Sorting, random numbers, the environment, options, patterns and addresses. */
#include <arpa/inet.h>
#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "support.h"

static int by_first_byte(const void* a, const void* b) {
  return *(const unsigned char*)a - *(const unsigned char*)b;
}

/* The rest of each element shows whether equal ones kept their order. */
static void sort_randomly(void) {
  static unsigned char array[500 * 40];
  const size_t size = between(1, 40);
  const size_t count = below(below(4) ? 20 : 500);
  for (size_t i = 0; i < size * count; i++) array[i] = below(50);
  qsort(array, count, size, by_first_byte);
  unsigned sum = 0;
  for (size_t i = 0; i < size * count; i++) sum = sum * 31 + array[i];
  const unsigned char key = below(50);
  const unsigned char* found = bsearch(&key, array, count, size, by_first_byte);
  printf("%x %td\n", sum, found ? found - array : -1);
}

static void draw_numbers(void) {
  SHOW(rand());
  for (int i = 0; i < 50; i++) {
    unsigned seed = i ? random_bits() : 0;
    srand(seed);
    srand48(seed);
    SHOW(rand());
    SHOW(random());
    SHOW(rand_r(&seed));
    SHOW(lrand48());
    SHOW(mrand48());
    printf("%a\n", drand48());
  }
  static int32_t states[2][80];
  // NOLINTNEXTLINE(bugprone-sizeof-expression): it counts bytes
  for (size_t size = 4; size <= sizeof states[0]; size += 4) {
    char* before = initstate(random_bits(), (char*)states[size / 4 % 2], size);
    for (int i = 0; i < 70; i++) printf("%ld ", random());
    char* latest = before ? setstate(before) : NULL;
    SHOW(random());
    if (latest) setstate(latest);
  }
  printf("%d %ld %" PRIdMAX " %" PRIx32 "\n", div(-7, 2).rem, ldiv(-7, 2).quot, imaxabs(-9),
         UINT32_MAX);
}

static void change_environment(void) {
  static char entry[] = "PUT=first";
  TRY(clearenv());
  TRY(setenv("A", "1", 0));
  TRY(setenv("A", "2", 0));
  TRY(setenv("AB", "3", 1));
  TRY(setenv("A=B", "4", 1));
  TRY(setenv("", "4", 1));
  TRY(putenv(entry));
  entry[4] = 'F';
  TEXT(getenv("PUT"));
  TEXT(getenv("A"));
  TRY(unsetenv("A"));
  TEXT(getenv("A"));
  TRY(setenv("AB", "", 1));
  for (char** each = environ; *each; each++) TEXT(*each);
}

static void parse_random_options(void) {
  static char* const words[] = {"-a",        "-ab",     "-bvalue", "-c",       "-cx",    "-z",
                                "-",         "--",      "one",     "two",      "--all",  "--al",
                                "--a",       "--all=1", "--size",  "--size=2", "--si",   "--color",
                                "--color=3", "--flag",  "--none",  "-all",     "-size=4"};
  static const char* const letters[] = {"ab:c::", ":ab:c::", "+ab:c::", "-ab:c::"};
  static int flag;
  static const struct option options[] = {
      {"all", no_argument, NULL, 'A'},        {"also", no_argument, NULL, 'L'},
      {"size", required_argument, NULL, 'S'}, {"color", optional_argument, NULL, 'C'},
      {"flag", no_argument, &flag, 7},        {NULL, 0, NULL, 0}};
  char* argv[8] = {"program"};
  const int argc = between(1, 7);
  for (int i = 1; i < argc; i++) printf("%s ", argv[i] = PICK(words));
  const char* chosen = PICK(letters);
  const int style = below(3);
  printf("with %s, style %d:", chosen, style);
  optind = 0;
  for (int result = 0, found = -1; result != -1;) {
    result = style == 0 ? getopt(argc, argv, chosen)
                        : (style == 1 ? getopt_long : getopt_long_only)(argc, argv, chosen, options,
                                                                        &found);
    printf(" [%d %d %s %d %d]", result, optind, optarg ? optarg : "-", found,
           result == '?' || result == ':' ? optopt : flag);
  }
  for (int i = 1; i < argc; i++) printf(" %s", argv[i]);
  putchar('\n');
}

static void parse_random_suboptions(void) {
  static const char* const pieces[] = {"ro", "r", "size", "=", "4", ",", ","};
  static char* const names[] = {"ro", "size", NULL};
  char text[40];
  random_text(text, pieces, COUNT(pieces), 6);
  printf("%s:", text);
  for (char* rest = text; *rest;) {
    char* value = NULL;
    const int found = getsubopt(&rest, names, &value);
    printf(" [%d %s]", found, value ? value : "-");
  }
  putchar('\n');
}

static void match_randomly(void) {
  static const char* const elements[] = {"a",   "b",  "B",     ".",    "/",    "*",
                                         "*",   "?",  "[a-c]", "[!a]", "[]a]", "[[:upper:].]",
                                         "\\*", "\\a"};
  static const char* const characters[] = {"a", "b", "B", ".", "/", "*", "]"};
  char pattern[80];
  char name[16];
  random_text(pattern, elements, COUNT(elements), 4);
  random_text(name, characters, COUNT(characters), 4);
  const int flags = below(16) | (below(4) ? 0 : FNM_CASEFOLD);
  printf("%s %s %d: %d\n", pattern, name, flags, fnmatch(pattern, name, flags));
}

static void convert_random_address(void) {
  static const char* const pieces[] = {"0:", "0:0:", "1:",  "ffff:", "aB:",     ":",
                                       "::", "1",    "0",   "12345", "1.2.3.4", "255.",
                                       "0.", "256",  "010", "0x7f."};
  char text[80];
  char printed[INET6_ADDRSTRLEN];
  unsigned char address[16];
  random_text(text, pieces, COUNT(pieces), 8);
  const int family = strchr(text, ':') ? AF_INET6 : AF_INET;
  const int valid = inet_pton(family, text, address);
  printf("%s: %s %x\n", text,
         valid ? inet_ntop(family, address, printed, sizeof printed) : "invalid", inet_addr(text));
}

int main(void) {
  static const char* const paths[] = {"", "/", "a", "a/", "/a", "/a/b//", "a//b", "..", "///a"};
  for (size_t i = 0; i < COUNT(paths); i++) {
    char copy[16];
    TEXT(basename(strcpy(copy, paths[i])));
    TEXT(dirname(strcpy(copy, paths[i])));
  }
  draw_numbers();
  change_environment();
  for (int i = 0; i < 5000; i++) sort_randomly();
  for (int i = 0; i < 5000; i++) parse_random_options();
  for (int i = 0; i < 2000; i++) parse_random_suboptions();
  for (int i = 0; i < 20000; i++) match_randomly();
  for (int i = 0; i < 20000; i++) convert_random_address();
}
