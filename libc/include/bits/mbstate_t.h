/* How far a conversion has got within a character. libstdc++ was built with this name and size. */
#ifndef _BITS_MBSTATE_T_H
#define _BITS_MBSTATE_T_H

typedef struct {
  int __count;
  unsigned __value;
} __mbstate_t;
typedef __mbstate_t mbstate_t;

#endif
