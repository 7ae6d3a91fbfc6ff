/* A locale that a program holds, for the functions whose names end in _l. */
#ifndef _BITS_LOCALE_T_H
#define _BITS_LOCALE_T_H

typedef struct __locale_struct *locale_t, *__locale_t;

#endif
