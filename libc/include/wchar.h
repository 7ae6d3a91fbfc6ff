/* Wide characters: their strings, their streams, and conversion to and from bytes. */
#ifndef _WCHAR_H
#define _WCHAR_H

#include <bits/FILE.h>
#include <bits/long_long.h>
#include <bits/mbstate_t.h>
#include <bits/size_t.h>
#include <bits/wint_t.h>
#include <features.h>

__BEGIN_DECLS

#define __need_wchar_t
#include <stddef.h>

#ifndef WCHAR_MAX
#define WCHAR_MIN (-WCHAR_MAX - 1)
#define WCHAR_MAX 2147483647
#endif

struct tm;

wint_t btowc(int);
int wctob(wint_t);
int mbsinit(const mbstate_t*);
size_t mbrlen(const char* __restrict, size_t, mbstate_t* __restrict);
size_t mbrtowc(wchar_t* __restrict, const char* __restrict, size_t, mbstate_t* __restrict);
size_t wcrtomb(char* __restrict, wchar_t, mbstate_t* __restrict);
size_t mbsrtowcs(wchar_t* __restrict, const char** __restrict, size_t, mbstate_t* __restrict);
size_t wcsrtombs(char* __restrict, const wchar_t** __restrict, size_t, mbstate_t* __restrict);

wchar_t* wcscat(wchar_t* __restrict, const wchar_t* __restrict);
wchar_t* wcschr(const wchar_t*, wchar_t);
int wcscmp(const wchar_t*, const wchar_t*);
int wcscoll(const wchar_t*, const wchar_t*);
wchar_t* wcscpy(wchar_t* __restrict, const wchar_t* __restrict);
size_t wcscspn(const wchar_t*, const wchar_t*);
size_t wcslen(const wchar_t*);
wchar_t* wcsncat(wchar_t* __restrict, const wchar_t* __restrict, size_t);
int wcsncmp(const wchar_t*, const wchar_t*, size_t);
wchar_t* wcsncpy(wchar_t* __restrict, const wchar_t* __restrict, size_t);
wchar_t* wcspbrk(const wchar_t*, const wchar_t*);
wchar_t* wcsrchr(const wchar_t*, wchar_t);
size_t wcsspn(const wchar_t*, const wchar_t*);
wchar_t* wcsstr(const wchar_t*, const wchar_t*);
wchar_t* wcstok(wchar_t* __restrict, const wchar_t* __restrict, wchar_t** __restrict);
size_t wcsxfrm(wchar_t* __restrict, const wchar_t* __restrict, size_t);
wchar_t* wmemchr(const wchar_t*, wchar_t, size_t);
int wmemcmp(const wchar_t*, const wchar_t*, size_t);
wchar_t* wmemcpy(wchar_t* __restrict, const wchar_t* __restrict, size_t);
wchar_t* wmemmove(wchar_t*, const wchar_t*, size_t);
wchar_t* wmemset(wchar_t*, wchar_t, size_t);

double wcstod(const wchar_t* __restrict, wchar_t** __restrict);
float wcstof(const wchar_t* __restrict, wchar_t** __restrict);
long double wcstold(const wchar_t* __restrict, wchar_t** __restrict);
long wcstol(const wchar_t* __restrict, wchar_t** __restrict, int);
unsigned long wcstoul(const wchar_t* __restrict, wchar_t** __restrict, int);
__long_long wcstoll(const wchar_t* __restrict, wchar_t** __restrict, int);
__unsigned_long_long wcstoull(const wchar_t* __restrict, wchar_t** __restrict, int);
size_t wcsftime(wchar_t* __restrict, size_t, const wchar_t* __restrict,
                const struct tm* __restrict);

int fwide(FILE*, int);
wint_t fgetwc(FILE*);
wint_t getwc(FILE*);
wint_t getwchar(void);
wint_t ungetwc(wint_t, FILE*);
wchar_t* fgetws(wchar_t* __restrict, int, FILE* __restrict);
wint_t fputwc(wchar_t, FILE*);
wint_t putwc(wchar_t, FILE*);
wint_t putwchar(wchar_t);
int fputws(const wchar_t* __restrict, FILE* __restrict);

int wprintf(const wchar_t* __restrict, ...);
int fwprintf(FILE* __restrict, const wchar_t* __restrict, ...);
int swprintf(wchar_t* __restrict, size_t, const wchar_t* __restrict, ...);
int vwprintf(const wchar_t* __restrict, __builtin_va_list);
int vfwprintf(FILE* __restrict, const wchar_t* __restrict, __builtin_va_list);
int vswprintf(wchar_t* __restrict, size_t, const wchar_t* __restrict, __builtin_va_list);
int wscanf(const wchar_t* __restrict, ...);
int fwscanf(FILE* __restrict, const wchar_t* __restrict, ...);
int swscanf(const wchar_t* __restrict, const wchar_t* __restrict, ...);
int vwscanf(const wchar_t* __restrict, __builtin_va_list);
int vfwscanf(FILE* __restrict, const wchar_t* __restrict, __builtin_va_list);
int vswscanf(const wchar_t* __restrict, const wchar_t* __restrict, __builtin_va_list);

#ifdef __MINI_POSIX2008
#include <bits/locale_t.h>
#include <stdarg.h>
size_t mbsnrtowcs(wchar_t* __restrict, const char** __restrict, size_t, size_t,
                  mbstate_t* __restrict);
size_t wcsnrtombs(char* __restrict, const wchar_t** __restrict, size_t, size_t,
                  mbstate_t* __restrict);
FILE* open_wmemstream(wchar_t**, size_t*);
wchar_t* wcpcpy(wchar_t* __restrict, const wchar_t* __restrict);
wchar_t* wcpncpy(wchar_t* __restrict, const wchar_t* __restrict, size_t);
wchar_t* wcsdup(const wchar_t*);
size_t wcsnlen(const wchar_t*, size_t);
int wcscasecmp(const wchar_t*, const wchar_t*);
int wcsncasecmp(const wchar_t*, const wchar_t*, size_t);
int wcscasecmp_l(const wchar_t*, const wchar_t*, locale_t);
int wcsncasecmp_l(const wchar_t*, const wchar_t*, size_t, locale_t);
int wcscoll_l(const wchar_t*, const wchar_t*, locale_t);
size_t wcsxfrm_l(wchar_t* __restrict, const wchar_t* __restrict, size_t, locale_t);
#endif

#ifdef __MINI_XSI
int wcwidth(wchar_t);
int wcswidth(const wchar_t*, size_t);
wchar_t* wcswcs(const wchar_t*, const wchar_t*);
#endif

#if defined _XOPEN_SOURCE && !defined __MINI_GNU
#include <bits/wide_classes.h>
#endif

#ifdef __MINI_MISC
size_t wcslcpy(wchar_t* __restrict, const wchar_t* __restrict, size_t);
size_t wcslcat(wchar_t* __restrict, const wchar_t* __restrict, size_t);
#endif

#ifdef __MINI_GNU
wchar_t* wcschrnul(const wchar_t*, wchar_t);
wchar_t* wmempcpy(wchar_t* __restrict, const wchar_t* __restrict, size_t);
double wcstod_l(const wchar_t* __restrict, wchar_t** __restrict, locale_t);
float wcstof_l(const wchar_t* __restrict, wchar_t** __restrict, locale_t);
long double wcstold_l(const wchar_t* __restrict, wchar_t** __restrict, locale_t);
size_t wcsftime_l(wchar_t* __restrict, size_t, const wchar_t* __restrict,
                  const struct tm* __restrict, locale_t);
#endif

__END_DECLS

#endif
