// The _l forms of the functions that do the same in both locales.

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

int isalnum_l(int c, locale_t) { return isalnum(c); }
int isalpha_l(int c, locale_t) { return isalpha(c); }
int isblank_l(int c, locale_t) { return isblank(c); }
int iscntrl_l(int c, locale_t) { return iscntrl(c); }
int isdigit_l(int c, locale_t) { return isdigit(c); }
int isgraph_l(int c, locale_t) { return isgraph(c); }
int islower_l(int c, locale_t) { return islower(c); }
int isprint_l(int c, locale_t) { return isprint(c); }
int ispunct_l(int c, locale_t) { return ispunct(c); }
int isspace_l(int c, locale_t) { return isspace(c); }
int isupper_l(int c, locale_t) { return isupper(c); }
int isxdigit_l(int c, locale_t) { return isxdigit(c); }
int tolower_l(int c, locale_t) { return tolower(c); }
int toupper_l(int c, locale_t) { return toupper(c); }

wctype_t wctype_l(const char* name, locale_t) { return wctype(name); }
wctrans_t wctrans_l(const char* name, locale_t) { return wctrans(name); }
char* strerror_l(int error, locale_t) { return strerror(error); }

int strcasecmp_l(const char* a, const char* b, locale_t) { return strcasecmp(a, b); }
int strncasecmp_l(const char* a, const char* b, size_t limit, locale_t) {
  return strncasecmp(a, b, limit);
}
int strcoll_l(const char* a, const char* b, locale_t) { return strcoll(a, b); }
int wcscoll_l(const wchar_t* a, const wchar_t* b, locale_t) { return wcscoll(a, b); }
size_t strxfrm_l(char* to, const char* from, size_t size, locale_t) {
  return strxfrm(to, from, size);
}
size_t wcsxfrm_l(wchar_t* to, const wchar_t* from, size_t size, locale_t) {
  return wcsxfrm(to, from, size);
}

size_t strftime_l(char* text, size_t size, const char* format, const tm* fields, locale_t) {
  return strftime(text, size, format, fields);
}
size_t wcsftime_l(wchar_t* text, size_t size, const wchar_t* format, const tm* fields, locale_t) {
  return wcsftime(text, size, format, fields);
}
char* strptime_l(const char* text, const char* format, tm* fields, locale_t) {
  return strptime(text, format, fields);
}

float strtof_l(const char* text, char** end, locale_t) { return strtof(text, end); }
float wcstof_l(const wchar_t* text, wchar_t** end, locale_t) { return wcstof(text, end); }
double strtod_l(const char* text, char** end, locale_t) { return strtod(text, end); }
double wcstod_l(const wchar_t* text, wchar_t** end, locale_t) { return wcstod(text, end); }
long double strtold_l(const char* text, char** end, locale_t) { return strtold(text, end); }
long double wcstold_l(const wchar_t* text, wchar_t** end, locale_t) { return wcstold(text, end); }

long strtol_l(const char* text, char** end, int base, locale_t) { return strtol(text, end, base); }
unsigned long strtoul_l(const char* text, char** end, int base, locale_t) {
  return strtoul(text, end, base);
}
long long strtoll_l(const char* text, char** end, int base, locale_t) {
  return strtoll(text, end, base);
}
unsigned long long strtoull_l(const char* text, char** end, int base, locale_t) {
  return strtoull(text, end, base);
}
