/* The groups in /etc/group. */
#ifndef _GRP_H
#define _GRP_H

#include <features.h>
#include <sys/types.h>

__BEGIN_DECLS

struct group {
  char* gr_name;
  char* gr_passwd;
  gid_t gr_gid;
  char** gr_mem;
};

struct group* getgrnam(const char*);
struct group* getgrgid(gid_t);
int getgrnam_r(const char*, struct group*, char*, size_t, struct group**);
int getgrgid_r(gid_t, struct group*, char*, size_t, struct group**);
struct group* getgrent(void);
void setgrent(void);
void endgrent(void);

#ifdef __MINI_MISC
int setgroups(size_t, const gid_t*);
int initgroups(const char*, gid_t);
int getgrouplist(const char*, gid_t, gid_t*, int*);

#include <bits/FILE.h>
struct group* fgetgrent(FILE*);
#endif

__END_DECLS

#endif
