/* Descriptors, files and processes. */
#ifndef _UNISTD_H
#define _UNISTD_H

#include <bits/getopt.h>
#include <bits/seek.h>
#include <features.h>
#include <sys/types.h>

__BEGIN_DECLS

#define _POSIX_VERSION 200809L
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

#define _SC_ARG_MAX 0
#define _SC_CHILD_MAX 1
#define _SC_CLK_TCK 2
#define _SC_NGROUPS_MAX 3
#define _SC_OPEN_MAX 4
#define _SC_STREAM_MAX 5
#define _SC_JOB_CONTROL 7
#define _SC_SAVED_IDS 8
#define _SC_VERSION 29
#define _SC_PAGESIZE 30
#define _SC_PAGE_SIZE 30
#define _SC_LINE_MAX 43
#define _SC_IOV_MAX 60
#define _SC_THREADS 67
#define _SC_GETGR_R_SIZE_MAX 69
#define _SC_GETPW_R_SIZE_MAX 70
#define _SC_LOGIN_NAME_MAX 71
#define _SC_TTY_NAME_MAX 72
#define _SC_THREAD_KEYS_MAX 74
#define _SC_THREAD_STACK_MIN 75
#define _SC_NPROCESSORS_CONF 83
#define _SC_NPROCESSORS_ONLN 84
#define _SC_PHYS_PAGES 85
#define _SC_AVPHYS_PAGES 86
#define _SC_MONOTONIC_CLOCK 149
#define _SC_HOST_NAME_MAX 180
#define _SC_TZNAME_MAX 6
#define _SC_RE_DUP_MAX 44
#define _SC_SYMLOOP_MAX 173
#define _SC_SEM_VALUE_MAX 33
#define _PC_LINK_MAX 0
#define _PC_MAX_CANON 1
#define _PC_MAX_INPUT 2
#define _PC_NAME_MAX 3
#define _PC_PATH_MAX 4
#define _PC_PIPE_BUF 5
#define _PC_NO_TRUNC 7
#define _PC_VDISABLE 8
#define _PC_CHOWN_RESTRICTED 6
#define _PC_SYMLINK_MAX 19
#define _CS_PATH 0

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
#endif

__END_DECLS

#endif
