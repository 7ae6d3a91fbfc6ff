/* Turns the program's feature-test macros into the groups of names that the other headers show. */
#ifndef _FEATURES_H
#define _FEATURES_H

#define __FTRACE_MINI_LIBC__ 1

#ifdef _GNU_SOURCE
#define __MINI_GNU
#endif

/* The names from BSD and System V, which a program gets unless it asks for one standard. */
#if defined _GNU_SOURCE || defined _DEFAULT_SOURCE || defined _BSD_SOURCE ||         \
    defined _SVID_SOURCE ||                                                          \
    !(defined __STRICT_ANSI__ || defined _ISOC99_SOURCE || defined _ISOC11_SOURCE || \
      defined _POSIX_SOURCE || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE)
#define __MINI_MISC
#endif

#if defined __MINI_MISC || defined _XOPEN_SOURCE
#define __MINI_XSI
#endif

#if defined __MINI_XSI || defined _POSIX_SOURCE || defined _POSIX_C_SOURCE || defined _REENTRANT
#define __MINI_POSIX
#endif

#if defined __MINI_MISC || (defined _POSIX_C_SOURCE && _POSIX_C_SOURCE - 0 >= 200809L) || \
    (defined _XOPEN_SOURCE && _XOPEN_SOURCE - 0 >= 700)
#define __MINI_POSIX2008
#endif

#if defined __MINI_GNU || defined _ISOC11_SOURCE || defined __cplusplus || \
    (defined __STDC_VERSION__ && __STDC_VERSION__ >= 201112L)
#define __MINI_C11
#endif

#if defined __MINI_C11 || defined __MINI_XSI || defined _ISOC99_SOURCE || \
    (defined _POSIX_C_SOURCE && _POSIX_C_SOURCE - 0 >= 200112L) ||        \
    (defined __STDC_VERSION__ && __STDC_VERSION__ >= 199901L)
#define __MINI_C99
#endif

/* Programs read these back to learn what they have been given. */
#if defined __MINI_MISC && !defined _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif
#if defined __MINI_GNU && !defined _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif
#if defined __MINI_POSIX && !defined _POSIX_C_SOURCE
#ifdef __MINI_POSIX2008
#define _POSIX_C_SOURCE 200809L
#elif defined _XOPEN_SOURCE && _XOPEN_SOURCE - 0 >= 600
#define _POSIX_C_SOURCE 200112L
#elif defined _XOPEN_SOURCE && _XOPEN_SOURCE - 0 >= 500
#define _POSIX_C_SOURCE 199506L
#endif
#endif

/* What ISO C has an implementation say of its optional parts. */
#ifndef __STDC_NO_THREADS__
#define __STDC_NO_THREADS__ 1
#endif
#ifndef __STDC_ISO_10646__
#define __STDC_ISO_10646__ 201706L
#endif
#if !defined __STDC_IEC_559__ && !defined __FAST_MATH__
#define __STDC_IEC_559__ 1
#endif

#ifdef __cplusplus
#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#else
#define __BEGIN_DECLS
#define __END_DECLS
#endif

#define __MINI_NORETURN __attribute__((__noreturn__))
#define __MINI_RETURNS_TWICE __attribute__((__returns_twice__))
#define __MINI_PRINTF(format, first) __attribute__((__format__(__printf__, format, first)))
#define __MINI_SCANF(format, first) __attribute__((__format__(__scanf__, format, first)))

#endif
