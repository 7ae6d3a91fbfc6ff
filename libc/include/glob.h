/* The paths that match a shell pattern. The layout and the flags are those that musl's glob was
 * built with. */
#ifndef _GLOB_H
#define _GLOB_H

#include <bits/size_t.h>
#include <features.h>

__BEGIN_DECLS

typedef struct {
  size_t gl_pathc;
  char** gl_pathv;
  size_t gl_offs;
  void* __unused[6];
} glob_t;

#define GLOB_ERR 0x1
#define GLOB_MARK 0x2
#define GLOB_NOSORT 0x4
#define GLOB_DOOFFS 0x8
#define GLOB_NOCHECK 0x10
#define GLOB_APPEND 0x20
#define GLOB_NOESCAPE 0x40
#define GLOB_PERIOD 0x80

#ifdef __MINI_MISC
#define GLOB_BRACE 0x400
#define GLOB_NOMAGIC 0x800
#define GLOB_TILDE 0x1000
#define GLOB_ONLYDIR 0x2000
#define GLOB_TILDE_CHECK 0x4000
#endif

#define GLOB_NOSPACE 1
#define GLOB_ABORTED 2
#define GLOB_NOMATCH 3
#define GLOB_NOSYS 4

int glob(const char* __restrict, int, int (*)(const char*, int), glob_t* __restrict);
void globfree(glob_t*);

__END_DECLS

#endif
