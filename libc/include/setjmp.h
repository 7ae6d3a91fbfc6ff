/* Non-local jumps. */
#ifndef _SETJMP_H
#define _SETJMP_H

#include <features.h>

__BEGIN_DECLS

typedef struct __jump_buffer {
  unsigned long __registers[8];
  int __has_mask;
  int __cancel_shields;
  unsigned long __mask;
} jmp_buf[1];

int setjmp(jmp_buf) __MINI_RETURNS_TWICE;
__MINI_NORETURN void longjmp(jmp_buf, int);
#define setjmp setjmp

#ifdef __MINI_POSIX
typedef jmp_buf sigjmp_buf;

int _setjmp(jmp_buf) __MINI_RETURNS_TWICE;
int sigsetjmp(sigjmp_buf, int) __MINI_RETURNS_TWICE;
__MINI_NORETURN void _longjmp(jmp_buf, int);
__MINI_NORETURN void siglongjmp(sigjmp_buf, int);
#endif

__END_DECLS

#endif
