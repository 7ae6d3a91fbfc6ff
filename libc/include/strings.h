/* BSD's string functions. */
#ifndef _STRINGS_H
#define _STRINGS_H

#include <bits/long_long.h>
#include <bits/size_t.h>
#include <features.h>

__BEGIN_DECLS

int ffs(int);
int strcasecmp(const char*, const char*);
int strncasecmp(const char*, const char*, size_t);

#if defined __MINI_MISC || !defined __MINI_POSIX2008
int bcmp(const void*, const void*, size_t);
void bcopy(const void*, void*, size_t);
void bzero(void*, size_t);
char* index(const char*, int);
char* rindex(const char*, int);
#endif

#ifdef __MINI_MISC
int ffsl(long);
int ffsll(__long_long);
#endif

#ifdef __MINI_POSIX2008
#include <bits/locale_t.h>
int strcasecmp_l(const char*, const char*, locale_t);
int strncasecmp_l(const char*, const char*, size_t, locale_t);
#endif

__END_DECLS

#endif
