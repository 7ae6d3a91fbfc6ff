/* A look inside a stream. Programs that use gnulib need these, since FILE is opaque. */
#ifndef _STDIO_EXT_H
#define _STDIO_EXT_H

#include <features.h>
#include <stdio.h>

__BEGIN_DECLS

int __freadable(FILE*);
int __fwritable(FILE*);
int __freading(FILE*);
int __fwriting(FILE*);
int __flbf(FILE*);
size_t __fpending(FILE*);
size_t __freadahead(FILE*);
void __fpurge(FILE*);
void __fseterr(FILE*);
const char* __freadptr(FILE*, size_t*);
void __freadptrinc(FILE*, size_t);
size_t __fbufsize(FILE*);

__END_DECLS

#endif
