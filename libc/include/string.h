/* Strings and blocks of memory. */
#ifndef _STRING_H
#define _STRING_H

#include <bits/size_t.h>
#include <features.h>

__BEGIN_DECLS

void* memchr(const void*, int, size_t);
int memcmp(const void*, const void*, size_t);
void* memcpy(void* __restrict, const void* __restrict, size_t);
void* memmove(void*, const void*, size_t);
void* memset(void*, int, size_t);
char* strcat(char* __restrict, const char* __restrict);
char* strchr(const char*, int);
int strcmp(const char*, const char*);
int strcoll(const char*, const char*);
char* strcpy(char* __restrict, const char* __restrict);
size_t strcspn(const char*, const char*);
char* strerror(int);
size_t strlen(const char*);
char* strncat(char* __restrict, const char* __restrict, size_t);
int strncmp(const char*, const char*, size_t);
char* strncpy(char* __restrict, const char* __restrict, size_t);
char* strpbrk(const char*, const char*);
char* strrchr(const char*, int);
size_t strspn(const char*, const char*);
char* strstr(const char*, const char*);
char* strtok(char* __restrict, const char* __restrict);
size_t strxfrm(char* __restrict, const char* __restrict, size_t);

#ifdef __MINI_POSIX
char* strtok_r(char* __restrict, const char* __restrict, char** __restrict);
/* Programs expect GNU's form with _GNU_SOURCE and POSIX's without. */
#ifdef __MINI_GNU
char* strerror_r(int, char*, size_t);
#else
int strerror_r(int, char*, size_t) __asm__("__xpg_strerror_r");
#endif
#endif

#if defined __MINI_XSI || defined __MINI_POSIX2008
void* memccpy(void* __restrict, const void* __restrict, int, size_t);
char* strdup(const char*);
#endif

#ifdef __MINI_POSIX2008
char* stpcpy(char* __restrict, const char* __restrict);
char* stpncpy(char* __restrict, const char* __restrict, size_t);
char* strndup(const char*, size_t);
size_t strnlen(const char*, size_t);
char* strsignal(int);
#include <bits/locale_t.h>
int strcoll_l(const char*, const char*, locale_t);
char* strerror_l(int, locale_t);
size_t strxfrm_l(char* __restrict, const char* __restrict, size_t, locale_t);
#endif

#ifdef __MINI_MISC
#include <strings.h>
void explicit_bzero(void*, size_t);
size_t strlcat(char* __restrict, const char* __restrict, size_t);
size_t strlcpy(char* __restrict, const char* __restrict, size_t);
char* strsep(char** __restrict, const char* __restrict);
#endif

#ifdef __MINI_GNU
void* memmem(const void*, size_t, const void*, size_t);
void* mempcpy(void* __restrict, const void* __restrict, size_t);
void* memrchr(const void*, int, size_t);
void* rawmemchr(const void*, int);
char* strcasestr(const char*, const char*);
char* strchrnul(const char*, int);
int strverscmp(const char*, const char*);
#define strdupa(text)                                            \
  (__extension__({                                               \
    const char* __text = (text);                                 \
    strcpy((char*)__builtin_alloca(strlen(__text) + 1), __text); \
  }))
/* GNU's form, which leaves the path alone. <libgen.h> puts POSIX's in its place. */
#ifndef basename
char* basename(const char*);
#endif
#endif

__END_DECLS

#endif
