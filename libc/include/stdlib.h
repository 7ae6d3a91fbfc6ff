/* Memory, number conversion, sorting, the environment and the end of the program. */
#ifndef _STDLIB_H
#define _STDLIB_H

#include <bits/long_long.h>
#include <bits/size_t.h>
#include <features.h>

__BEGIN_DECLS

#define __need_wchar_t
#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define MB_CUR_MAX (__ctype_get_mb_cur_max())

typedef struct {
  int quot;
  int rem;
} div_t;

typedef struct {
  long quot;
  long rem;
} ldiv_t;

void* malloc(size_t);
void* calloc(size_t, size_t);
void* realloc(void*, size_t);
void free(void*);

double atof(const char*);
int atoi(const char*);
long atol(const char*);
double strtod(const char* __restrict, char** __restrict);
long strtol(const char* __restrict, char** __restrict, int);
unsigned long strtoul(const char* __restrict, char** __restrict, int);

__MINI_NORETURN void abort(void);
__MINI_NORETURN void exit(int);
int atexit(void (*)(void));
char* getenv(const char*);
int system(const char*);

void* bsearch(const void*, const void*, size_t, size_t, int (*)(const void*, const void*));
void qsort(void*, size_t, size_t, int (*)(const void*, const void*));
int abs(int);
long labs(long);
div_t div(int, int);
ldiv_t ldiv(long, long);
int rand(void);
void srand(unsigned);

int mblen(const char*, size_t);
size_t __ctype_get_mb_cur_max(void);
int mbtowc(wchar_t* __restrict, const char* __restrict, size_t);
int wctomb(char*, wchar_t);
size_t mbstowcs(wchar_t* __restrict, const char* __restrict, size_t);
size_t wcstombs(char* __restrict, const wchar_t* __restrict, size_t);

#ifdef __MINI_C99
typedef struct {
  __long_long quot;
  __long_long rem;
} lldiv_t;

__long_long atoll(const char*);
float strtof(const char* __restrict, char** __restrict);
long double strtold(const char* __restrict, char** __restrict);
__long_long strtoll(const char* __restrict, char** __restrict, int);
__unsigned_long_long strtoull(const char* __restrict, char** __restrict, int);
__long_long llabs(__long_long);
lldiv_t lldiv(__long_long, __long_long);
__MINI_NORETURN void _Exit(int);
#endif

#ifdef __MINI_C11
void* aligned_alloc(size_t, size_t);
int at_quick_exit(void (*)(void));
__MINI_NORETURN void quick_exit(int);
#endif

#ifdef __MINI_POSIX
#include <bits/wait_status.h>
int posix_memalign(void**, size_t, size_t);
int rand_r(unsigned*);
int setenv(const char*, const char*, int);
int unsetenv(const char*);
int mkstemp(char*);
#endif

#ifdef __MINI_POSIX2008
char* mkdtemp(char*);
int getsubopt(char**, char* const*, char**);
#endif

#ifdef __MINI_XSI
#include <sys/types.h>
int putenv(char*);
char* realpath(const char* __restrict, char* __restrict);
long random(void);
void srandom(unsigned);
char* initstate(unsigned, char*, size_t);
char* setstate(char*);
double drand48(void);
double erand48(unsigned short[3]);
long lrand48(void);
long nrand48(unsigned short[3]);
long mrand48(void);
long jrand48(unsigned short[3]);
void srand48(long);
unsigned short* seed48(unsigned short[3]);
int posix_openpt(int);
int grantpt(int);
int unlockpt(int);
char* ptsname(int);
#endif

#ifdef __MINI_MISC
#include <alloca.h>
int clearenv(void);
int mkstemps(char*, int);
char* mktemp(char*);
void* reallocarray(void*, size_t, size_t);
void* valloc(size_t);
unsigned arc4random(void);
void arc4random_buf(void*, size_t);
unsigned arc4random_uniform(unsigned);
int getloadavg(double[], int);
int rpmatch(const char*);
#endif

#ifdef __MINI_GNU
int mkostemp(char*, int);
int mkostemps(char*, int, int);
void qsort_r(void*, size_t, size_t, int (*)(const void*, const void*, void*), void*);
char* secure_getenv(const char*);
char* canonicalize_file_name(const char*);
int ptsname_r(int, char*, size_t);

#include <bits/locale_t.h>
double strtod_l(const char* __restrict, char** __restrict, locale_t);
float strtof_l(const char* __restrict, char** __restrict, locale_t);
long double strtold_l(const char* __restrict, char** __restrict, locale_t);
__float128 strtof128(const char* __restrict, char** __restrict);
int strfromf128(char* __restrict, size_t, const char* __restrict, __float128);
long strtol_l(const char* __restrict, char** __restrict, int, locale_t);
unsigned long strtoul_l(const char* __restrict, char** __restrict, int, locale_t);
__long_long strtoll_l(const char* __restrict, char** __restrict, int, locale_t);
__unsigned_long_long strtoull_l(const char* __restrict, char** __restrict, int, locale_t);
#endif

#if defined __MINI_GNU || defined _LARGEFILE64_SOURCE
#define mkstemp64 mkstemp
#endif

__END_DECLS

#endif
