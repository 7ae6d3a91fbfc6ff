/* Reading directories. */
#ifndef _DIRENT_H
#define _DIRENT_H

#include <features.h>
#include <sys/types.h>

__BEGIN_DECLS

typedef struct __directory DIR;

struct dirent {
  ino_t d_ino;
  off_t d_off;
  unsigned short d_reclen;
  unsigned char d_type;
  char d_name[256];
};

#define _DIRENT_HAVE_D_TYPE
#define DT_UNKNOWN 0
#define DT_FIFO 1
#define DT_CHR 2
#define DT_DIR 4
#define DT_BLK 6
#define DT_REG 8
#define DT_LNK 10
#define DT_SOCK 12
#define DT_WHT 14

DIR* opendir(const char*);
DIR* fdopendir(int);
int closedir(DIR*);
int dirfd(DIR*);
struct dirent* readdir(DIR*);
int readdir_r(DIR* __restrict, struct dirent* __restrict, struct dirent** __restrict);
void rewinddir(DIR*);
void seekdir(DIR*, long);
long telldir(DIR*);
int alphasort(const struct dirent**, const struct dirent**);
int scandir(const char*, struct dirent***, int (*)(const struct dirent*),
            int (*)(const struct dirent**, const struct dirent**));

#ifdef __MINI_POSIX
#include <limits.h>
#endif

#ifdef __MINI_MISC
#define MAXNAMLEN 255
#define d_fileno d_ino
#define IFTODT(mode) (((mode) >> 12) & 15)
#define DTTOIF(type) ((type) << 12)
#endif

#ifdef __MINI_GNU
int versionsort(const struct dirent**, const struct dirent**);
#endif

#if defined __MINI_GNU || defined _LARGEFILE64_SOURCE
#define dirent64 dirent
#define readdir64 readdir
#define scandir64 scandir
#define alphasort64 alphasort
#endif

__END_DECLS

#endif
