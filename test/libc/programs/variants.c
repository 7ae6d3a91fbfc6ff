/* Thin forms of functions that other programs test: with a locale, a va_list or a 64 in the name.
 */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libintl.h>
#include <locale.h>
#include <math.h>
#include <pty.h>
#include <stdarg.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "support.h"

/* The headers spell these as macros, but an archive that was built on glibc calls the symbol. */
#define LARGE(name)                                           \
  ({                                                          \
    extern __typeof__(name) large_##name __asm__(#name "64"); \
    large_##name;                                             \
  })

int login_tty(int fd);

static void print_and_scan_by_list(int count, ...) {
  wchar_t text[16];
  int* number = NULL;
  for (int form = 0; form < 6; form++) {
    va_list rest;
    va_start(rest, count);
    if (form == 0) vwprintf(L"%n", rest);
    if (form == 1) vfwprintf(stdout, L"ab%n", rest);
    if (form == 2) vswprintf(text, COUNT(text), L"abc%n", rest);
    if (form == 3) vwscanf(L"%d", rest);
    if (form == 4) vfwscanf(stdin, L"%x", rest);
    if (form == 5) vswscanf(L"17", L"%o", rest);
    va_end(rest);
    va_start(rest, count);
    number = va_arg(rest, int*);
    va_end(rest);
    wprintf(L" %d\n", *number);
  }
}

/* In a child, because it makes the standard streams wide. */
static void use_wide_standard_streams(void) {
  FILE* input = fopen("input", "w");
  fputs("é1 22 ff", input);
  fclose(input);
  if (fork() == 0) {
    int number = 0;
    freopen("input", "r", stdin);
    putwchar(getwchar());
    const int count = wscanf(L"%d", &number);
    wprintf(L"%d %d\n", count, number);
    print_and_scan_by_list(1, &number);
    exit(0);
  }
  wait(NULL);
}

static void classify(locale_t locale) {
  int (*const narrow[])(int, locale_t) = {isalnum_l, isblank_l, iscntrl_l, isgraph_l, islower_l,
                                          isprint_l, ispunct_l, isspace_l, isupper_l, isxdigit_l};
  int (*const wide[])(wint_t, locale_t) = {iswalnum_l, iswblank_l, iswcntrl_l, iswdigit_l,
                                           iswgraph_l, iswlower_l, iswprint_l, iswpunct_l,
                                           iswspace_l, iswupper_l, iswxdigit_l};
  for (int c = 0; c < 256; c++) {
    for (size_t i = 0; i < COUNT(narrow); i++) printf("%d", narrow[i](c, locale) != 0);
    printf(" %d\n", tolower_l(c, locale));
  }
  for (const wchar_t* at = L"aG7 \t\n\1!éÉ€中"; *at; at++) {
    for (size_t i = 0; i < COUNT(wide); i++) printf("%d", wide[i](*at, locale) != 0);
    putchar('\n');
  }
}

static void convert(locale_t locale) {
  struct tm date = {0};
  wchar_t text[16];
  SHOW(sign(strcasecmp_l("aB", "Ac", locale)));
  SHOW(sign(wcsncasecmp_l(L"éa", L"Éb", 1, locale)));
  SHOW(strtoll_l("-0x10", NULL, 0, locale));
  SHOW(strtoul_l("17", NULL, 8, locale));
  SHOW(strtoull_l("18446744073709551614", NULL, 10, locale));
  printf("%a %a %La\n", strtof_l("0.1", NULL, locale), wcstof_l(L"0.1", NULL, locale),
         wcstold_l(L"0.1", NULL, locale));
  TEXT(strptime_l("3 March rest", "%d %B", &date, locale));
  SHOW(wcsftime_l(text, COUNT(text), L"%b %e", &date, locale));
  printf("%ls\n", text);
}

static void use_wide_strings(void) {
  wchar_t copy[8];
  char bytes[4] = "";
  const wchar_t* const whole = L"aé€b";
  const wchar_t* rest = whole;
  SHOW(wcsrtombs(bytes, &rest, sizeof bytes, &(mbstate_t){0}));
  SHOW(offset(rest, whole));
  SHOW(offset(wcswcs(whole, L"€b"), whole));
  SHOW(sign(wcscoll(L"é", L"z")));
  SHOW(wcsxfrm(copy, whole, COUNT(copy)));
  printf("%s %ls\n", bytes, wmemcpy(copy, L"xyz", 2));
  SHOW(wcstoimax(L"-12", NULL, 10));
  SHOW(wcstoll(L"99999999999999999999", NULL, 10));
  SHOW(wcstoul(L"-1", NULL, 10));
  SHOW(wcstoull(L"z", NULL, 36));
}

static void use_large_files(void) {
  char name[] = "largeXXXXXX";
  struct stat status;
  struct statfs system;
  struct statvfs portable;
  const int fd = LARGE(mkstemp)(name);
  TRY(LARGE(posix_fallocate)(fd, 0, 100));
  TRY(LARGE(posix_fadvise)(fd, 0, 0, 1000));
  TRY(LARGE(truncate)(name, 50));
  TRY(LARGE(lockf)(fd, F_TLOCK, 0));
  TRY(LARGE(fcntl)(fd, F_GETFL));
  TRY(LARGE(sendfile)(fd, open("input", O_RDONLY), NULL, 5));
  TEXT(LARGE(mmap)(NULL, kPage, PROT_READ, MAP_SHARED, fd, 0));
  SHOW(LARGE(fstatat)(AT_FDCWD, name, &status, 0) ? -1 : status.st_size);
  SHOW(LARGE(statfs)(name, &system) ? -1 : system.f_type);
  SHOW(LARGE(fstatfs)(fd, &system) ? -1 : system.f_namelen);
  SHOW(fstatfs(fd, &system) ? -1 : system.f_bsize);
  SHOW(LARGE(statvfs)(name, &portable) ? -1 : (long)portable.f_namemax);
  SHOW(LARGE(fstatvfs)(fd, &portable) ? -1 : (long)portable.f_bsize);
  TRY(eaccess(name, X_OK));
  unlink(name);

  struct dirent** entries = NULL;
  for (int i = LARGE(scandir)(".", &entries, NULL, LARGE(alphasort)); i-- > 0;)
    TEXT(entries[i]->d_name);
  DIR* folder = opendir(".");
  while (LARGE(readdir)(folder)) putchar('+');
  struct rlimit limit = {0, 0};
  TRY(LARGE(setrlimit)(RLIMIT_CORE, &limit));
  SHOW(LARGE(getrlimit)(RLIMIT_STACK, &limit) ? 0 : limit.rlim_cur);
}

static void log_in(void) {
  int master = 0;
  int slave = 0;
  int status = 0;
  TRY(openpty(&master, &slave, NULL, NULL, NULL));
  if (fork() == 0) _exit(login_tty(slave) == 0 && isatty(0) && tcgetpgrp(2) == getpid() ? 7 : 1);
  wait(&status);
  SHOW(status);
}

int main(void) {
  setlocale(LC_CTYPE, "C.UTF-8");
  use_wide_standard_streams();
  static const char* const names[] = {"C", "C.UTF-8"};
  for (size_t i = 0; i < COUNT(names); i++) {
    const locale_t locale = newlocale(LC_ALL_MASK, names[i], NULL);
    classify(locale);
    convert(locale);
  }
  use_wide_strings();
  use_large_files();
  log_in();
  TEXT(dgettext("none", "one"));
  TEXT(dcngettext("none", "one", "many", 2, LC_MESSAGES));
  printf("%a %a\n", drem(5, 2), dremf(7, 2));
  SHOW(fcntl(inotify_init1(IN_CLOEXEC), F_GETFD));
  SHOW(get_nprocs_conf() == sysconf(_SC_NPROCESSORS_CONF));
  TRY(clock_settime(CLOCK_MONOTONIC, &(struct timespec){0, -1}));
}
