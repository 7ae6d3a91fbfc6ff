/* The classes of bytes. In both locales only ASCII's have any. */
#ifndef _CTYPE_H
#define _CTYPE_H

#include <features.h>

__BEGIN_DECLS

int isalnum(int);
int isalpha(int);
int iscntrl(int);
int isdigit(int);
int isgraph(int);
int islower(int);
int isprint(int);
int ispunct(int);
int isspace(int);
int isupper(int);
int isxdigit(int);
int tolower(int);
int toupper(int);

#ifdef __MINI_C99
int isblank(int);
#endif

#ifdef __MINI_XSI
int isascii(int);
int toascii(int);
#define _tolower(c) tolower(c)
#define _toupper(c) toupper(c)
#endif

#ifdef __MINI_POSIX2008
#include <bits/locale_t.h>
int isalnum_l(int, locale_t);
int isalpha_l(int, locale_t);
int isblank_l(int, locale_t);
int iscntrl_l(int, locale_t);
int isdigit_l(int, locale_t);
int isgraph_l(int, locale_t);
int islower_l(int, locale_t);
int isprint_l(int, locale_t);
int ispunct_l(int, locale_t);
int isspace_l(int, locale_t);
int isupper_l(int, locale_t);
int isxdigit_l(int, locale_t);
int tolower_l(int, locale_t);
int toupper_l(int, locale_t);
#endif

/* The bits in the table of classes. libstdc++ knows them by these names and values. */
enum {
  _ISblank = 0x1,
  _IScntrl = 0x2,
  _ISpunct = 0x4,
  _ISalnum = 0x8,
  _ISupper = 0x100,
  _ISlower = 0x200,
  _ISalpha = 0x400,
  _ISdigit = 0x800,
  _ISxdigit = 0x1000,
  _ISspace = 0x2000,
  _ISprint = 0x4000,
  _ISgraph = 0x8000
};

/* For -128 to 255. */
struct __ctype_table {
  unsigned short __classes[384];
};
extern const struct __ctype_table __ctype_table;

/* A call would cost several times as much as the test. */
#if defined __OPTIMIZE__ && !defined __NO_INLINE__ && !defined __NO_CTYPE
#define __CTYPE_INLINE extern __inline__ __attribute__((__gnu_inline__))
#define __CTYPE_IS(c, bit) \
  ((__ctype_table.__classes[128 + ((unsigned)(c) < 255 ? (c) : 255)] & (bit)) != 0)
__CTYPE_INLINE int isalnum(int __c) { return __CTYPE_IS(__c, _ISalnum); }
__CTYPE_INLINE int isalpha(int __c) { return __CTYPE_IS(__c, _ISalpha); }
__CTYPE_INLINE int iscntrl(int __c) { return __CTYPE_IS(__c, _IScntrl); }
__CTYPE_INLINE int isdigit(int __c) { return __CTYPE_IS(__c, _ISdigit); }
__CTYPE_INLINE int isgraph(int __c) { return __CTYPE_IS(__c, _ISgraph); }
__CTYPE_INLINE int islower(int __c) { return __CTYPE_IS(__c, _ISlower); }
__CTYPE_INLINE int isprint(int __c) { return __CTYPE_IS(__c, _ISprint); }
__CTYPE_INLINE int ispunct(int __c) { return __CTYPE_IS(__c, _ISpunct); }
__CTYPE_INLINE int isspace(int __c) { return __CTYPE_IS(__c, _ISspace); }
__CTYPE_INLINE int isupper(int __c) { return __CTYPE_IS(__c, _ISupper); }
__CTYPE_INLINE int isxdigit(int __c) { return __CTYPE_IS(__c, _ISxdigit); }
__CTYPE_INLINE int tolower(int __c) { return __c + 32 * ((unsigned)__c - 'A' < 26); }
__CTYPE_INLINE int toupper(int __c) { return __c - 32 * ((unsigned)__c - 'a' < 26); }
#ifdef __MINI_C99
__CTYPE_INLINE int isblank(int __c) { return __CTYPE_IS(__c, _ISblank); }
#endif
#endif

__END_DECLS

#endif
