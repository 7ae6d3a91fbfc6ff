/* Buffered streams, and formatted input and output. */
#ifndef _STDIO_H
#define _STDIO_H

#include <bits/FILE.h>
#include <bits/seek.h>
#include <bits/size_t.h>
#include <features.h>

__BEGIN_DECLS

typedef struct {
  long __offset;
} fpos_t;

#define EOF (-1)
#define BUFSIZ 8192
#define FILENAME_MAX 4096
#define FOPEN_MAX 16
#define L_tmpnam 20
#define TMP_MAX 238328
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2

extern FILE* stdin;
extern FILE* stdout;
extern FILE* stderr;
#define stdin stdin
#define stdout stdout
#define stderr stderr

int remove(const char*);
int rename(const char*, const char*);
FILE* tmpfile(void);
char* tmpnam(char*);

FILE* fopen(const char* __restrict, const char* __restrict);
FILE* freopen(const char* __restrict, const char* __restrict, FILE* __restrict);
int fclose(FILE*);
int fflush(FILE*);
void setbuf(FILE* __restrict, char* __restrict);
int setvbuf(FILE* __restrict, char* __restrict, int, size_t);

int printf(const char* __restrict, ...) __MINI_PRINTF(1, 2);
int fprintf(FILE* __restrict, const char* __restrict, ...) __MINI_PRINTF(2, 3);
int sprintf(char* __restrict, const char* __restrict, ...) __MINI_PRINTF(2, 3);
int vprintf(const char* __restrict, __builtin_va_list) __MINI_PRINTF(1, 0);
int vfprintf(FILE* __restrict, const char* __restrict, __builtin_va_list) __MINI_PRINTF(2, 0);
int vsprintf(char* __restrict, const char* __restrict, __builtin_va_list) __MINI_PRINTF(2, 0);
int scanf(const char* __restrict, ...) __MINI_SCANF(1, 2);
int fscanf(FILE* __restrict, const char* __restrict, ...) __MINI_SCANF(2, 3);
int sscanf(const char* __restrict, const char* __restrict, ...) __MINI_SCANF(2, 3);

int fgetc(FILE*);
int getc(FILE*);
int getchar(void);
int ungetc(int, FILE*);
char* fgets(char* __restrict, int, FILE* __restrict);
size_t fread(void* __restrict, size_t, size_t, FILE* __restrict);
int fputc(int, FILE*);
int putc(int, FILE*);
int putchar(int);
int fputs(const char* __restrict, FILE* __restrict);
int puts(const char*);
size_t fwrite(const void* __restrict, size_t, size_t, FILE* __restrict);

int fgetpos(FILE* __restrict, fpos_t* __restrict);
int fsetpos(FILE*, const fpos_t*);
int fseek(FILE*, long, int);
long ftell(FILE*);
void rewind(FILE*);

void clearerr(FILE*);
int feof(FILE*);
int ferror(FILE*);
void perror(const char*);

#ifdef __MINI_C99
int snprintf(char* __restrict, size_t, const char* __restrict, ...) __MINI_PRINTF(3, 4);
int vsnprintf(char* __restrict, size_t, const char* __restrict, __builtin_va_list)
    __MINI_PRINTF(3, 0);
int vscanf(const char* __restrict, __builtin_va_list) __MINI_SCANF(1, 0);
int vfscanf(FILE* __restrict, const char* __restrict, __builtin_va_list) __MINI_SCANF(2, 0);
int vsscanf(const char* __restrict, const char* __restrict, __builtin_va_list) __MINI_SCANF(2, 0);
#endif

#if defined __MINI_POSIX || defined _LARGEFILE_SOURCE
#include <bits/off_t.h>
int fseeko(FILE*, off_t, int);
off_t ftello(FILE*);
#endif

#ifdef __MINI_POSIX
#include <stdarg.h>
#define P_tmpdir "/tmp"
#define L_ctermid 9
char* ctermid(char*);
FILE* fdopen(int, const char*);
int fileno(FILE*);
FILE* popen(const char*, const char*);
int pclose(FILE*);
void flockfile(FILE*);
int ftrylockfile(FILE*);
void funlockfile(FILE*);
int getc_unlocked(FILE*);
int getchar_unlocked(void);
int putc_unlocked(int, FILE*);
int putchar_unlocked(int);
#endif

#ifdef __MINI_POSIX2008
int dprintf(int, const char* __restrict, ...) __MINI_PRINTF(2, 3);
int vdprintf(int, const char* __restrict, va_list) __MINI_PRINTF(2, 0);
FILE* fmemopen(void* __restrict, size_t, const char* __restrict);
FILE* open_memstream(char**, size_t*);
ssize_t getdelim(char** __restrict, size_t* __restrict, int, FILE* __restrict);
ssize_t getline(char** __restrict, size_t* __restrict, FILE* __restrict);
int renameat(int, const char*, int, const char*);
#endif

#ifdef __MINI_MISC
void setbuffer(FILE*, char*, size_t);
void setlinebuf(FILE*);
char* tmpnam_r(char*);
void clearerr_unlocked(FILE*);
int feof_unlocked(FILE*);
int ferror_unlocked(FILE*);
int fflush_unlocked(FILE*);
int fgetc_unlocked(FILE*);
int fileno_unlocked(FILE*);
int fputc_unlocked(int, FILE*);
size_t fread_unlocked(void* __restrict, size_t, size_t, FILE* __restrict);
size_t fwrite_unlocked(const void* __restrict, size_t, size_t, FILE* __restrict);
#endif

#ifdef __MINI_GNU
int asprintf(char** __restrict, const char* __restrict, ...) __MINI_PRINTF(2, 3);
int vasprintf(char** __restrict, const char* __restrict, va_list) __MINI_PRINTF(2, 0);
char* fgets_unlocked(char* __restrict, int, FILE* __restrict);
int fputs_unlocked(const char* __restrict, FILE* __restrict);
#endif

#if defined __MINI_GNU || defined _LARGEFILE64_SOURCE
#define fopen64 fopen
#define freopen64 freopen
#define tmpfile64 tmpfile
#define fseeko64 fseeko
#define ftello64 ftello
#endif

__END_DECLS

#endif
