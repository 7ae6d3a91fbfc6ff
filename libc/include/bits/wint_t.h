/* A wide character or WEOF, and a class of them. */
#ifndef _BITS_WINT_T_H
#define _BITS_WINT_T_H

#ifndef _WINT_T
#define _WINT_T
typedef unsigned wint_t;
#endif
typedef unsigned long wctype_t;

#define WEOF 0xffffffffU

#endif
