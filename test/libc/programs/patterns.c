/* Regular expressions, glob, fnmatch past ASCII, and <search.h>. */
#include <dirent.h>
#include <fnmatch.h>
#include <glob.h>
#include <locale.h>
#include <regex.h>
#include <search.h>
#include <sys/stat.h>

#include "support.h"

static void match(const char* pattern, int flags, const char* text) {
  regex_t compiled;
  regmatch_t found[3];
  char message[64];
  int error = regcomp(&compiled, pattern, flags);
  printf("/%s/ %d on %s: ", pattern, flags, text);
  if (error == 0) {
    error = regexec(&compiled, text, COUNT(found), found, 0);
    for (size_t i = 0; error == 0 && i <= compiled.re_nsub; i++)
      printf("%ld-%ld ", (long)found[i].rm_so, (long)found[i].rm_eo);
    regfree(&compiled);
  }
  printf("%zu %s\n", regerror(error, &compiled, message, sizeof message), message);
}

static void match_random_text(void) {
  static const char* const atoms[] = {"a",    "b",           "a*", "b+",  ".",   "[ab]", "[^a]?",
                                      "a{2}", "[[:upper:]]", "é",  "\\w", "a|b", ".*"};
  static const char* const letters[] = {"a", "b", "A", "é", "É", " "};
  char pattern[64] = "^";
  char text[64];
  random_text(pattern + below(2), atoms, COUNT(atoms), 4);
  if (below(4) == 0) stpcpy(strchr(pattern, '\0'), "$");
  random_text(text, letters, COUNT(letters), 8);
  match(pattern, REG_EXTENDED | (below(2) ? REG_ICASE : 0), text);
}

/* One compiled pattern meets many texts, as the matcher learns from each. */
static void search_random_texts(void) {
  static const char* const atoms[] = {
      "a",    "b",   "c",    "é",    "a*",   "(ab|a)",  "(b|c)+", "[ab]?", "(a|bc)*", ".",   ".*",
      "\\w+", "\\W", "[^a]", "\\<a", "b\\>", "[ab]{3}", ".{9}",   "c|a",   "b$|c",    "a|^b"};
  static const char* const letters[] = {"a", "a", "b", "b", "c", "B", "é", " ", "\n"};
  char pattern[64];
  char text[512];
  random_text(stpcpy(pattern, PICK(atoms)), atoms, COUNT(atoms), 4);
  const int flags = REG_EXTENDED | REG_NEWLINE | (below(2) ? REG_ICASE : 0);
  regex_t compiled;
  printf("/%s/ %d: %d", pattern, flags, regcomp(&compiled, pattern, flags));
  for (int i = 0; i < 20; i++) {
    regmatch_t found[2] = {0};
    random_text(text, letters, COUNT(letters), below(4) ? 12 : 200);
    const int ends = (below(4) ? 0 : REG_NOTBOL) | (below(4) ? 0 : REG_NOTEOL);
    const int error = regexec(&compiled, text, below(3), found, ends);
    printf(" %d:%ld-%ld", error, error ? 0L : found[0].rm_so, error ? 0L : found[0].rm_eo);
  }
  putchar('\n');
  regfree(&compiled);
}

static void match_random_bracket(void) {
  static const char* const members[] = {
      "a",  "c", "z",     "A",     "-",     "-",         "^",         "[",
      "\\", "!", "[.b.]", "[.-.]", "[=c=]", "[:digit:]", "[:space:]", "[.ab.]"};
  static const char* const starts[] = {"[0", "[^0", "[]", "[^]", "[-", "x*[[:upper:]"};
  static const char* const texts[] = {"a", "b", "d", "Z", "-", "]", "5", "\n", "\\", "[", "é"};
  char pattern[128];
  random_text(stpcpy(pattern, PICK(starts)), members, COUNT(members), 5);
  stpcpy(strchr(pattern, '\0'), below(2) ? "]" : "]{1,2}");
  const int folding = below(2) ? REG_ICASE : 0;
  match(pattern, REG_EXTENDED | folding | (below(2) ? REG_NEWLINE : 0), PICK(texts));
}

static void match_random_repetition(void) {
  static const char* const patterns[] = {"(.)\\1", "(..)a?\\1", "(é+|€)[^a]\\1", "^.*(a.)\\1$"};
  static const char* const letters[] = {"a", "é", "é", "É", "€"};
  char text[64];
  random_text(text, letters, COUNT(letters), 8);
  const int folding = below(2) ? REG_ICASE : 0;
  match(PICK(patterns), REG_EXTENDED | folding, text);
}

static void match_either_case(void) {
  static const char* const patterns[] = {"[a-Z]", "[Z-a]", "[A-z]", "[_-z]",       "[σ]",
                                         "[^σ]",  "ς",     "Σ+",    "[[:lower:]]", "(.)\\1"};
  static const char* const texts[] = {"m", "M", "_", "σ", "ς", "Σ", "1aA", "σΣ"};
  for (size_t i = 0; i < COUNT(patterns) * COUNT(texts); i++)
    match(patterns[i / COUNT(texts)], REG_EXTENDED | REG_ICASE, texts[i % COUNT(texts)]);
}

static void match_chosen_text(void) {
  match("\\(a*\\)b\\1", 0, "xaabaa");
  static const char* const referring[] = {
      "(a+)b\\1",       "^(.)(.?).?\\2\\1$", "x|(a|b){2}\\1", "([[:alpha:]\\1]))\\1}",
      "(a)\\2",         "(\\(|\\+)\\1",      "[\\1]",         "^(a$|^b)\\1|[]|(]",
      "(a{1,2})\\1\\{?"};
  static const char* const texts[] = {"xaabaa", "level", "abb", "a)a}", "((", "1", "bb", "aaaa{"};
  for (size_t i = 0; i < COUNT(referring) * COUNT(texts); i++)
    match(referring[i / COUNT(texts)], REG_EXTENDED, texts[i % COUNT(texts)]);
  match("(a|ab)(c|bcd)", REG_EXTENDED, "abcd");
  match("\\a\\d\\D\\e\\f\\n\\r\\t\\x41", REG_EXTENDED, "adDefnrtx41");
  match("a{,2}\\{,", REG_EXTENDED, "aaa{,");
  match("a\\{,2\\}{,", 0, "aaa{,");
  match("(x)?y", REG_EXTENDED, "y");
  match("^b$", REG_NEWLINE, "a\nb\nc");
  match("\\<is\\>", 0, "this is");
  match("needle", 0, "\xff stray needle");
  static const char* const malformed[] = {"[a", "(a", "a\\", "[[:none:]]", "[b-a]", "a{2,1}", "*a"};
  for (size_t i = 0; i < COUNT(malformed); i++) match(malformed[i], REG_EXTENDED, "");
  match("\\1", 0, "");
}

/* glibc also tries a pattern byte by byte, so ? and [é] are in promises_test.cc instead. */
static void match_name(void) {
  static const char* const elements[] = {"a",           "é",           "*",          "*", "[a-z]",
                                         "[[:alpha:]]", "[[:upper:]]", "[[:none:]]", "É"};
  static const char* const letters[] = {"a", "é", "É", "1"};
  char pattern[64];
  char name[64];
  random_text(pattern, elements, COUNT(elements), 3);
  random_text(name, letters, COUNT(letters), 3);
  const int flags = below(2) ? FNM_CASEFOLD : 0;
  printf("%s %s %d %d\n", pattern, name, flags, fnmatch(pattern, name, flags) == 0);
}

static void expand(const char* pattern, int flags) {
  glob_t found = {.gl_offs = 2};
  const int error = glob(pattern, flags, NULL, &found);
  printf("%s %x: %d", pattern, flags, error);
  if (error == 0) glob("top.c", flags | GLOB_APPEND, NULL, &found);
  for (size_t i = 0; error == 0 && i < found.gl_pathc; i++)
    printf(" %s", found.gl_pathv[found.gl_offs + i]);
  putchar('\n');
  globfree(&found);
}

static void expand_patterns(void) {
  mkdir("one", 0777);
  mkdir("two", 0777);
  static const char* const paths[] = {"top.c",    ".hidden", "one/a10.c",
                                      "one/a9.c", "two/b.h", "two/*"};
  for (size_t i = 0; i < COUNT(paths); i++) fclose(fopen(paths[i], "w"));
  static const char* const patterns[] = {
      "*",   "*/*.[ch]",          "none",          "no*",    "two/\\*", "t?o/../*.c",
      ".h*", "{two,one}/*.{c,h}", "{one,{x,two}}", "{x,y}*", "{one"};
  static const int flags[] = {0,
                              GLOB_MARK,
                              GLOB_NOCHECK,
                              GLOB_DOOFFS,
                              GLOB_NOESCAPE,
                              GLOB_BRACE,
                              GLOB_BRACE | GLOB_NOCHECK,
                              GLOB_NOMAGIC};
  for (size_t i = 0; i < COUNT(patterns); i++) {
    for (size_t j = 0; j < COUNT(flags); j++) expand(patterns[i], flags[j]);
  }
  expand("*/", 0);
  setenv("HOME", "one", 1);
  expand("~/a*", GLOB_TILDE);
  struct dirent** entries = NULL;
  for (int i = scandir("one", &entries, NULL, versionsort); i-- > 0;) TEXT(entries[i]->d_name);
}

static int by_value(const void* a, const void* b) { return sign((long)a - (long)b); }
static int by_letter(const void* a, const void* b) { return *(const char*)a - *(const char*)b; }
static void show_key(void* key) {
  static int count;
  SHOW(key ? ++count : 0);
}

static void show_in_order(const void* node, VISIT visit, int depth) {
  if (visit == postorder || visit == leaf)
    printf("%ld%s ", *(const long*)node, depth > 16 ? " deep" : "");
}

static void use_tables(void) {
  void* root = NULL;
  for (long i = 1; i < 200; i++) tsearch((void*)i, &root, by_value);
  for (int i = 0; i < 500; i++) {
    void* key = (void*)(long)between(1, 300);
    printf("%d%d", tfind(key, &root, by_value) != NULL,
           below(2) ? !tdelete(key, &root, by_value) : !tsearch(key, &root, by_value));
  }
  twalk(root, show_in_order);
  tdestroy(root, show_key);

  struct hsearch_data table = {0};
  ENTRY* entry = NULL;
  SHOW(hcreate(10) && hcreate_r(10, &table));
  TEXT(hsearch((ENTRY){"key", "first"}, ENTER)->data);
  TEXT(hsearch((ENTRY){"key", "second"}, ENTER)->data);
  SHOW(hsearch((ENTRY){"other", NULL}, FIND));
  SHOW(hsearch_r((ENTRY){"key", NULL}, FIND, &entry, &table));
  hdestroy();
  hdestroy_r(&table);

  char letters[8] = "abc";
  size_t count = 3;
  SHOW(offset(lfind("d", letters, &count, 1, by_letter), letters));
  SHOW(offset(lsearch("d", letters, &count, 1, by_letter), letters));
  TEXT(letters);
  struct qelem links[3];
  insque(&links[0], NULL);
  insque(&links[2], &links[0]);
  insque(&links[1], &links[0]);
  remque(&links[2]);
  SHOW(links[0].q_forw == &links[1] && !links[1].q_forw);
}

static void compare_versions(void) {
  static const char* const pieces[] = {"0", "0", "1", "9", "a", "."};
  char a[16];
  char b[16];
  random_text(a, pieces, COUNT(pieces), 5);
  random_text(stpncpy(b, a, below(4)), pieces, COUNT(pieces), 4);
  printf("%s %s %d\n", a, b, sign(strverscmp(a, b)));
}

int main(void) {
  for (int utf8 = 0; utf8 < 2; utf8++) {
    setlocale(LC_ALL, utf8 ? "C.UTF-8" : "C");
    for (int i = 0; i < 1000; i++) match_random_text();
    for (int i = 0; i < 3000; i++) match_random_bracket();
    for (int i = 0; i < 500; i++) search_random_texts();
    for (int i = 0; i < 500; i++) match_random_repetition();
    match_chosen_text();
    match_either_case();
    for (int i = 0; i < 3000; i++) match_name();
  }
  expand_patterns();
  use_tables();
  for (int i = 0; i < 20000; i++) compare_versions();
}
