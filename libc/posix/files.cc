// Files by name, and their status.

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

// With no path, `folder` is the file itself.
int set_times(int folder, const char* path, const timeval* given, int flags) {
  timespec exact[2] = {};
  for (int i = 0; given && i < 2; i++) {
    if (given[i].tv_usec < 0 || given[i].tv_usec >= 1'000'000) return fail(EINVAL);
    exact[i] = {given[i].tv_sec, given[i].tv_usec * 1000};
  }
  return checked(SYS_utimensat, folder, path, given ? exact : nullptr, flags);
}

}  // namespace

int fstatat(int folder, const char* path, struct stat* status, int flags) {
  return checked(SYS_newfstatat, folder, path, status, flags);
}

int stat(const char* path, struct stat* status) { return fstatat(AT_FDCWD, path, status, 0); }
int fstat(int fd, struct stat* status) { return checked(SYS_fstat, fd, status); }

int lstat(const char* path, struct stat* status) {
  return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int access(const char* path, int mode) { return checked(SYS_access, path, mode); }

int faccessat(int folder, const char* path, int mode, int flags) {
  return checked(flags ? SYS_faccessat2 : SYS_faccessat, folder, path, mode, flags);
}

int euidaccess(const char* path, int mode) { return faccessat(AT_FDCWD, path, mode, AT_EACCESS); }
int eaccess(const char* path, int mode) { return euidaccess(path, mode); }

int fchmodat(int folder, const char* path, mode_t mode, int flags) {
  const NoCancellation shield;
  if (flags & ~AT_SYMLINK_NOFOLLOW) return fail(EINVAL);
  if (!flags) return checked(SYS_fchmodat, folder, path, mode);
  // The file is held open, so that it cannot become a link between the test and the change.
  const int fd = openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0) return -1;
  struct stat status = {};
  char held[32];
  snprintf(held, sizeof held, "/proc/self/fd/%d", fd);
  const int result = fstat(fd, &status) == 0 && !S_ISLNK(status.st_mode)
                         ? checked(SYS_fchmodat, AT_FDCWD, held, mode)
                         : fail(ENOTSUP);
  sys(SYS_close, fd);
  return result;
}

int chmod(const char* path, mode_t mode) { return checked(SYS_fchmodat, AT_FDCWD, path, mode); }
int lchmod(const char* path, mode_t mode) {
  return fchmodat(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
}
int fchmod(int fd, mode_t mode) { return checked(SYS_fchmod, fd, mode); }
mode_t umask(mode_t mask) { return sys(SYS_umask, mask); }

int fchownat(int folder, const char* path, uid_t user, gid_t group, int flags) {
  return checked(SYS_fchownat, folder, path, user, group, flags);
}

int chown(const char* path, uid_t user, gid_t group) {
  return fchownat(AT_FDCWD, path, user, group, 0);
}

int lchown(const char* path, uid_t user, gid_t group) {
  return fchownat(AT_FDCWD, path, user, group, AT_SYMLINK_NOFOLLOW);
}

int fchown(int fd, uid_t user, gid_t group) { return checked(SYS_fchown, fd, user, group); }
int truncate(const char* path, off_t size) { return checked(SYS_truncate, path, size); }

int utimensat(int folder, const char* path, const timespec times[2], int flags) {
  return checked(SYS_utimensat, folder, path, times, flags);
}

int futimens(int fd, const timespec times[2]) {
  return fd < 0 ? fail(EBADF) : utimensat(fd, nullptr, times, 0);
}

int utimes(const char* path, const timeval times[2]) { return set_times(AT_FDCWD, path, times, 0); }
int futimes(int fd, const timeval times[2]) { return set_times(fd, nullptr, times, 0); }

int lutimes(const char* path, const timeval times[2]) {
  return set_times(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

int utime(const char* path, const utimbuf* given) {
  if (!given) return utimes(path, nullptr);
  const timeval times[2] = {{given->actime, 0}, {given->modtime, 0}};
  return utimes(path, times);
}

int mkdirat(int folder, const char* path, mode_t mode) {
  return checked(SYS_mkdirat, folder, path, mode);
}

int mkdir(const char* path, mode_t mode) { return mkdirat(AT_FDCWD, path, mode); }

int mknodat(int folder, const char* path, mode_t mode, dev_t device) {
  return checked(SYS_mknodat, folder, path, mode, device);
}

int mknod(const char* path, mode_t mode, dev_t device) {
  return mknodat(AT_FDCWD, path, mode, device);
}

int mkfifoat(int folder, const char* path, mode_t mode) {
  return mknodat(folder, path, mode | S_IFIFO, 0);
}

int mkfifo(const char* path, mode_t mode) { return mkfifoat(AT_FDCWD, path, mode); }

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  return checked(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int link(const char* from, const char* to) { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

int symlinkat(const char* target, int folder, const char* path) {
  return checked(SYS_symlinkat, target, folder, path);
}

int symlink(const char* target, const char* path) { return symlinkat(target, AT_FDCWD, path); }

ssize_t readlinkat(int folder, const char* path, char* target, size_t size) {
  return checked(SYS_readlinkat, folder, path, target, size);
}

ssize_t readlink(const char* path, char* target, size_t size) {
  return readlinkat(AT_FDCWD, path, target, size);
}

int renameat(int from_folder, const char* from, int to_folder, const char* to) {
  return checked(SYS_renameat, from_folder, from, to_folder, to);
}

int rename(const char* from, const char* to) { return renameat(AT_FDCWD, from, AT_FDCWD, to); }

int unlinkat(int folder, const char* path, int flags) {
  return checked(SYS_unlinkat, folder, path, flags);
}

int unlink(const char* path) { return unlinkat(AT_FDCWD, path, 0); }
int rmdir(const char* path) { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }

int remove(const char* path) {
  const long result = sys(SYS_unlinkat, AT_FDCWD, path, 0);
  return result == -EISDIR ? rmdir(path) : to_errno(result);
}

int chdir(const char* path) { return checked(SYS_chdir, path); }
int fchdir(int fd) { return checked(SYS_fchdir, fd); }
int chroot(const char* path) { return checked(SYS_chroot, path); }

// Archives that were built for a glibc older than 2.33 call these, with the version of struct stat.
extern "C" {
int __xstat(int /*version*/, const char* path, struct stat* status) { return stat(path, status); }
int __lxstat(int /*version*/, const char* path, struct stat* status) { return lstat(path, status); }
int __fxstat(int /*version*/, int fd, struct stat* status) { return fstat(fd, status); }
int __fxstatat(int /*version*/, int folder, const char* path, struct stat* status, int flags) {
  return fstatat(folder, path, status, flags);
}
}
