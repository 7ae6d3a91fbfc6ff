/* Choosing locales, asking about them, and converting between encodings. */
#include <ctype.h>
#include <iconv.h>
#include <langinfo.h>
#include <libintl.h>
#include <locale.h>
#include <pthread.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

#include "support.h"

static void choose_by_name(void) {
  TEXT(setlocale(LC_ALL, "C.UTF-8"));
  SHOW(MB_CUR_MAX);
  TEXT(setlocale(LC_TIME, "POSIX"));
  char* mixed = strdup(setlocale(LC_ALL, NULL));
  TEXT(mixed);
  TEXT(setlocale(LC_ALL, "C.utf8"));
  TEXT(setlocale(LC_ALL, "no_SUCH.UTF-8"));
  TEXT(setlocale(LC_ALL, "LC_CTYPE=C;LC_TIME=C"));
  TEXT(setlocale(99, "C"));
  TEXT(setlocale(LC_ALL, mixed));
  TEXT(setlocale(LC_PAPER, NULL));
  free(mixed);

  clearenv();
  TEXT(setlocale(LC_ALL, ""));
  setenv("LANG", "C.UTF-8", 1);
  setenv("LC_ALL", "", 1);
  TEXT(setlocale(LC_ALL, ""));
  setenv("LC_CTYPE", "POSIX", 1);
  TEXT(setlocale(LC_ALL, ""));
  SHOW(MB_CUR_MAX);
  setenv("LC_ALL", "C", 1);
  TEXT(setlocale(LC_ALL, ""));
}

static void* longest_character(void* unused) { return (char*)unused + MB_CUR_MAX; }

static void hold_locales(void) {
  TRY_POINTER(newlocale(LC_ALL_MASK, "no_SUCH", 0));
  TRY_POINTER(newlocale(1 << 20, "C", 0));
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0);
  locale_t plain = duplocale(LC_GLOBAL_LOCALE);
  SHOW(uselocale(utf8) == LC_GLOBAL_LOCALE);
  SHOW(uselocale(0) == utf8);
  TEXT(nl_langinfo(CODESET));
  TEXT(nl_langinfo_l(CODESET, plain));
  TEXT(nl_langinfo(_NL_LOCALE_NAME(LC_CTYPE)));
  TEXT(nl_langinfo(_NL_LOCALE_NAME(LC_TIME)));
  pthread_t thread;
  void* longest = NULL;
  pthread_create(&thread, NULL, longest_character, NULL);
  pthread_join(thread, &longest);
  printf("%zu here, %ld there\n", MB_CUR_MAX, (long)longest);
  uselocale(LC_GLOBAL_LOCALE);

  const locale_t both[] = {plain, utf8};
  for (int i = 0; i < 2; i++) {
    locale_t in = both[i];
    char text[32];
    wchar_t wide[32];
    const struct tm fields = {.tm_mon = 4};
    printf("%d %d %x %x %x %d\n", !!iswalpha_l(0xe9, in),
           !!iswctype_l(0xc9, wctype_l("upper", in), in), towupper_l(0xe9, in),
           towlower_l(0xc9, in), towctrans_l(0x3b1, wctrans_l("toupper", in), in),
           wcscasecmp_l(L"\xe9", L"\xc9", in));
    printf("%d %d %d %d %d %d\n", !!isalpha_l(0xe9, in), !!isdigit_l('1', in), toupper_l('a', in),
           sign(strcoll_l("a", "B", in)), sign(wcscoll_l(L"\xe9", L"z", in)),
           strncasecmp_l("Ab", "aC", 1, in));
    printf("%g %g %Lg %ld %s\n", strtod_l("1.5", NULL, in), wcstod_l(L"2.5", NULL, in),
           strtold_l("3.5", NULL, in), strtol_l("77", NULL, 8, in), strerror_l(EDOM, in));
    printf("%zu %zu ", strxfrm_l(text, "abc", 32, in), wcsxfrm_l(wide, L"ab", 32, in));
    printf("%zu %s\n", strftime_l(text, sizeof text, "%B", &fields, in), text);
  }
  plain = newlocale(LC_CTYPE_MASK, "C.UTF-8", plain);
  TEXT(nl_langinfo_l(CODESET, plain));
  freelocale(plain);
  freelocale(utf8);
}

static void ask_about(const char* name) {
  setlocale(LC_ALL, name);
  for (nl_item item = ABDAY_1; item <= ERA_T_FMT; item++) TEXT(nl_langinfo(item));
  static const nl_item others[] = {CODESET, RADIXCHAR, THOUSEP,  GROUPING,  CRNCYSTR,
                                   YESEXPR, NOEXPR,    ALTMON_5, _DATE_FMT, -1};
  for (size_t i = 0; i < COUNT(others); i++) TEXT(nl_langinfo(others[i]));
  printf("%d %d %d\n", rpmatch("Yes"), rpmatch("n"), rpmatch(""));
}

static void translate_nothing(void) {
  TEXT(textdomain(NULL));
  TEXT(textdomain("mine"));
  TEXT(bindtextdomain("mine", NULL));
  TEXT(bindtextdomain("mine", "/nowhere"));
  TEXT(bindtextdomain("mine", NULL));
  TEXT(bindtextdomain("", "/nowhere"));
  TEXT(bind_textdomain_codeset("mine", NULL));
  TEXT(bind_textdomain_codeset("mine", "UTF-8"));
  TEXT(gettext("one"));
  TEXT(dcgettext("mine", "one", LC_MESSAGES));
  TEXT(ngettext("one", "many", 1));
  TEXT(dngettext("mine", "one", "many", 0));
  TEXT(textdomain(""));
}

/* Prints what happened, and returns the size of the output. */
static size_t recode(const char* to, const char* from, char* input, size_t size, char* output,
                     size_t room) {
  iconv_t converter = iconv_open(to, from);
  char* end = output;
  errno = 0;
  const long result = iconv(converter, &input, &size, &end, &room);
  printf("%s to %s: %ld %d, %zu left:", from, to, result, result < 0 ? errno : 0, size);
  for (const char* at = output; at != end; at++) printf(" %02x", *at & 0xff);
  putchar('\n');
  iconv(converter, NULL, NULL, NULL, NULL);
  iconv_close(converter);
  return end - output;
}

static void recode_random_text(void) {
  static const char* const encodings[] = {"utf8",     "ASCII",    "ISO-8859-1", "UCS-2",
                                          "UTF-16",   "UTF-16LE", "UTF-16BE",   "UTF-32",
                                          "UTF-32BE", "UCS-4",    "WCHAR_T"};
  static const char* const pieces[] = {"a", "z", "é", "€", "😀", "b", "c", "\xff"};
  for (int i = 0; i < 2000; i++) {
    char text[64] = "x";
    char there[128];
    char back[128];
    random_text(text + 1, pieces, COUNT(pieces), 6);
    const char* encoding = PICK(encodings);
    /* With two faults at once, either may be reported. */
    const int is_cut = below(4) == 0 && !strchr(text, '\xff');
    const size_t size = recode(encoding, "UTF-8", text, strlen(text), there,
                               is_cut ? (size_t)between(8, 12) : sizeof there);
    recode("UTF-8", encoding, there, size - below(2), back, sizeof back);
  }
  char output[16];
  recode("ASCII//TRANSLIT", "UTF-8", "a中b", 5, output, sizeof output);
  recode("ASCII//IGNORE", "UTF-8", "a中b", 5, output, sizeof output);
  recode("UTF-8", "UTF-16", "\xfe\xff\0a", 4, output, sizeof output);
  TRY(iconv_open("UTF-8", "no such"));
}

static void recode_by_other_names(void) {
  char names[] =
      "ISO-10646/UTF8/ ISO-10646/UTF-8/ ISO-IR-193 OSF05010001 US US-ASCII ANSI_X3.4 "
      "ANSI_X3.4-1968 "
      "ANSI_X3.4-1986 ISO646-US ISO_646.IRV:1991 ISO-IR-6 IBM367 CP367 csASCII OSF00010020 L1 "
      "latin1 8859_1 ISO_8859-1:1987 ISO-IR-100 IBM819 CP819 csISOLatin1 OSF00010001 UCS-2LE "
      "UNICODELITTLE ISO-10646/UCS2/ OSF00010100 OSF00010101 OSF00010102 UCS-2BE UNICODEBIG "
      "UNICODE "
      "csUnicode UCS-4BE UCS-4LE csUCS4 ISO-10646 ISO-10646/UCS4/ 10646-1:1993 OSF00010104 "
      "OSF00010105 OSF00010106";
  char output[32];
  for (char* name = strtok(names, " "); name; name = strtok(NULL, " "))
    recode(name, "UTF-8", "aé€😀", strlen("aé€😀"), output, sizeof output);
  TRY(iconv_open("UTF-8", "L"));
  TRY(iconv_open("UTF-8", "US USASCII"));
}

int main(void) {
  choose_by_name();
  hold_locales();
  ask_about("C");
  ask_about("C.UTF-8");
  translate_nothing();
  recode_random_text();
  recode_by_other_names();
}
