/* A stream, which <stdio.h> and <wchar.h> both declare. */
#ifndef _BITS_FILE_H
#define _BITS_FILE_H

typedef struct __stream FILE;

#endif
