/* Descriptors, files and processes. */
#ifndef _UNISTD_H
#define _UNISTD_H

#include <bits/configuration.h>
#include <bits/getopt.h>
#include <bits/seek.h>
#include <features.h>
#include <sys/types.h>

__BEGIN_DECLS

#define _POSIX_VERSION 200809L
#define _POSIX_ADVISORY_INFO 200809L
#define _POSIX_IPV6 200809L
#define _POSIX_NO_TRUNC 1
#define _POSIX_RAW_SOCKETS 200809L
#define _POSIX_REALTIME_SIGNALS 200809L
#define _POSIX_THREAD_ATTR_STACKADDR 200809L
#define _POSIX_THREAD_PROCESS_SHARED 200809L
#define _POSIX_CHOWN_RESTRICTED 0
#define _POSIX_V7_LP64_OFF64 1
#define _POSIX2_C_BIND 200809L
#define _POSIX_BARRIERS 200809L
#define _POSIX_CLOCK_SELECTION 200809L
#define _POSIX_CPUTIME 200809L
#define _POSIX_FSYNC 200809L
#define _POSIX_JOB_CONTROL 1
#define _POSIX_SAVED_IDS 1
#define _POSIX_MEMLOCK 200809L
#define _POSIX_MEMLOCK_RANGE 200809L
#define _POSIX_MEMORY_PROTECTION 200809L
#define _POSIX_THREAD_ATTR_STACKSIZE 200809L
#define _POSIX_MAPPED_FILES 200809L
#define _POSIX_MONOTONIC_CLOCK 200809L
#define _POSIX_READER_WRITER_LOCKS 200809L
#define _POSIX_SPAWN 200809L
#define _POSIX_REGEXP 1
#define _POSIX_SEMAPHORES 200809L
#define _POSIX_SHARED_MEMORY_OBJECTS 200809L
#define _POSIX_SHELL 1
#define _POSIX2_VERSION 200809L
#define _POSIX_SPIN_LOCKS 200809L
#define _POSIX_SYNCHRONIZED_IO 200809L
#define _POSIX_THREADS 200809L
#define _POSIX_THREAD_CPUTIME 200809L
#define _POSIX_THREAD_SAFE_FUNCTIONS 200809L
#define _POSIX_TIMEOUTS 200809L
#define _POSIX_TIMERS 200809L
#define _POSIX_VDISABLE 0

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
#define F_ULOCK 0
#define F_LOCK 1
#define F_TLOCK 2
#define F_TEST 3

ssize_t read(int, void*, size_t);
ssize_t write(int, const void*, size_t);
ssize_t pread(int, void*, size_t, off_t);
ssize_t pwrite(int, const void*, size_t, off_t);
off_t lseek(int, off_t, int);
int close(int);
int dup(int);
int dup2(int, int);
int pipe(int[2]);
int fsync(int);
int fdatasync(int);
void sync(void);
int ftruncate(int, off_t);
int lockf(int, int, off_t);
int isatty(int);
char* ttyname(int);
int ttyname_r(int, char*, size_t);
pid_t tcgetpgrp(int);
int tcsetpgrp(int, pid_t);

int access(const char*, int);
int faccessat(int, const char*, int, int);
int chdir(const char*);
int fchdir(int);
char* getcwd(char*, size_t);
int chown(const char*, uid_t, gid_t);
int fchown(int, uid_t, gid_t);
int lchown(const char*, uid_t, gid_t);
int fchownat(int, const char*, uid_t, gid_t, int);
int link(const char*, const char*);
int linkat(int, const char*, int, const char*, int);
int symlink(const char*, const char*);
int symlinkat(const char*, int, const char*);
ssize_t readlink(const char* __restrict, char* __restrict, size_t);
ssize_t readlinkat(int, const char* __restrict, char* __restrict, size_t);
int unlink(const char*);
int unlinkat(int, const char*, int);
int rmdir(const char*);
int truncate(const char*, off_t);
long pathconf(const char*, int);
long fpathconf(int, int);

pid_t fork(void);
pid_t vfork(void) __MINI_RETURNS_TWICE;
int execl(const char*, const char*, ...);
int execle(const char*, const char*, ...);
int execlp(const char*, const char*, ...);
int execv(const char*, char* const[]);
int execve(const char*, char* const[], char* const[]);
int execvp(const char*, char* const[]);
int fexecve(int, char* const[], char* const[]);
__MINI_NORETURN void _exit(int);

pid_t getpid(void);
pid_t getppid(void);
pid_t getpgid(pid_t);
pid_t getpgrp(void);
pid_t getsid(pid_t);
int setpgid(pid_t, pid_t);
pid_t setsid(void);
uid_t getuid(void);
uid_t geteuid(void);
gid_t getgid(void);
gid_t getegid(void);
int getgroups(int, gid_t[]);
int setuid(uid_t);
int seteuid(uid_t);
int setgid(gid_t);
int setegid(gid_t);
char* getlogin(void);
int getlogin_r(char*, size_t);
int gethostname(char*, size_t);
long sysconf(int);
size_t confstr(int, char*, size_t);

unsigned alarm(unsigned);
int pause(void);
unsigned sleep(unsigned);

#ifdef __MINI_XSI
int nice(int);
int setpgrp(void);
void swab(const void* __restrict, void* __restrict, ssize_t);
int usleep(useconds_t);
int getpagesize(void);
int setreuid(uid_t, uid_t);
int setregid(gid_t, gid_t);
#endif

#ifdef __MINI_MISC
int chroot(const char*);
void closefrom(int);
int daemon(int, int);
int login_tty(int);
int getdomainname(char*, size_t);
int sethostname(const char*, size_t);
int getdtablesize(void);
char* getpass(const char*);
int getentropy(void*, size_t);
void* sbrk(long);
long syscall(long, ...);
#endif

#ifdef __MINI_GNU
#define SEEK_DATA 3
#define SEEK_HOLE 4
#define TEMP_FAILURE_RETRY(call)              \
  (__extension__({                            \
    long __result;                            \
    do __result = (long)(call);               \
    while (__result == -1 && errno == EINTR); \
    __result;                                 \
  }))

extern char** environ;

int close_range(unsigned, unsigned, int);
int dup3(int, int, int);
int pipe2(int[2], int);
int execvpe(const char*, char* const[], char* const[]);
pid_t gettid(void);
int euidaccess(const char*, int);
int eaccess(const char*, int);
char* get_current_dir_name(void);
int getresuid(uid_t*, uid_t*, uid_t*);
int getresgid(gid_t*, gid_t*, gid_t*);
int setresuid(uid_t, uid_t, uid_t);
int setresgid(gid_t, gid_t, gid_t);
int syncfs(int);
ssize_t copy_file_range(int, off_t*, int, off_t*, size_t, unsigned);
#endif

#if defined __MINI_GNU || defined _LARGEFILE64_SOURCE
#define lseek64 lseek
#define pread64 pread
#define pwrite64 pwrite
#define ftruncate64 ftruncate
#define truncate64 truncate
#define lockf64 lockf
#endif

__END_DECLS

#endif
