// Opening, reading, writing and controlling file descriptors.

#include <stdarg.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include "libc/base/syscall.h"
#include "libc/posix/open_flags.h"
#include "libc/thread/cancel.h"

using namespace libc;

int openat(int folder, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = needs_mode(flags) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return checked_cancellable(SYS_openat, folder, path, flags, mode);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = needs_mode(flags) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return checked_cancellable(SYS_openat, AT_FDCWD, path, flags, mode);
}

int creat(const char* path, mode_t mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }
int close(int fd) {
  if (ftrace_mini_spares(fd)) return Reported(SYS_close, fd).result(0);
  return checked_cancellable(SYS_close, fd);
}

int close_range(unsigned first, unsigned last, int flags) {
  return to_errno(Reported(SYS_close_range, first, last, flags)
                      .result(ftrace_mini_close_range(first, last, flags)));
}

void closefrom(int first) {
  if (first < 0) first = 0;
  if (!failed(
          Reported(SYS_close_range, first, ~0U, 0).result(ftrace_mini_close_range(first, ~0U, 0))))
    return;
  for (int fd = getdtablesize() - 1; fd >= first; fd--) {
    if (!ftrace_mini_spares(fd)) sys(SYS_close, fd);
  }
}

ssize_t read(int fd, void* data, size_t size) {
  return checked_cancellable(SYS_read, fd, data, size);
}
ssize_t write(int fd, const void* data, size_t size) {
  return checked_cancellable(SYS_write, fd, data, size);
}
ssize_t readv(int fd, const iovec* parts, int count) {
  return checked_cancellable(SYS_readv, fd, parts, count);
}
ssize_t writev(int fd, const iovec* parts, int count) {
  return checked_cancellable(SYS_writev, fd, parts, count);
}

ssize_t pread(int fd, void* data, size_t size, off_t offset) {
  return checked_cancellable(SYS_pread64, fd, data, size, offset);
}

ssize_t pwrite(int fd, const void* data, size_t size, off_t offset) {
  return checked_cancellable(SYS_pwrite64, fd, data, size, offset);
}

ssize_t preadv(int fd, const iovec* parts, int count, off_t offset) {
  return checked_cancellable(SYS_preadv, fd, parts, count, offset);
}

ssize_t pwritev(int fd, const iovec* parts, int count, off_t offset) {
  return checked_cancellable(SYS_pwritev, fd, parts, count, offset);
}

ssize_t sendfile(int to, int from, off_t* offset, size_t size) {
  return checked(SYS_sendfile, to, from, offset, size);
}

ssize_t copy_file_range(int from, off_t* from_offset, int to, off_t* to_offset, size_t size,
                        unsigned flags) {
  return checked(SYS_copy_file_range, from, from_offset, to, to_offset, size, flags);
}

int sync_file_range(int fd, off_t offset, off_t size, unsigned flags) {
  return checked(SYS_sync_file_range, fd, offset, size, flags);
}

off_t lseek(int fd, off_t offset, int whence) { return checked(SYS_lseek, fd, offset, whence); }
int dup(int fd) { return checked(SYS_dup, fd); }

int dup2(int fd, int copy) {
  ftrace_mini_replaces(copy);
  return checked(SYS_dup2, fd, copy);
}

int dup3(int fd, int copy, int flags) {
  ftrace_mini_replaces(copy);
  return checked(SYS_dup3, fd, copy, flags);
}

int pipe(int ends[2]) { return checked(SYS_pipe2, ends, 0); }
int pipe2(int ends[2], int flags) { return checked(SYS_pipe2, ends, flags); }
int fsync(int fd) { return checked_cancellable(SYS_fsync, fd); }
int fdatasync(int fd) { return checked_cancellable(SYS_fdatasync, fd); }
int syncfs(int fd) { return checked(SYS_syncfs, fd); }
void sync() { sys(SYS_sync); }
int ftruncate(int fd, off_t size) { return checked(SYS_ftruncate, fd, size); }
int flock(int fd, int operation) { return checked(SYS_flock, fd, operation); }

int posix_fadvise(int fd, off_t offset, off_t size, int advice) {
  return -sys(SYS_fadvise64, fd, offset, size, advice);
}

int fallocate(int fd, int mode, off_t offset, off_t size) {
  return checked(SYS_fallocate, fd, mode, offset, size);
}

int posix_fallocate(int fd, off_t offset, off_t size) {
  return -sys(SYS_fallocate, fd, 0, offset, size);
}

int fcntl(int fd, int command, ...) {
  va_list rest;
  va_start(rest, command);
  const long argument = command == F_GETFD || command == F_GETFL ? 0 : va_arg(rest, long);
  va_end(rest);
  if (command == F_SETLKW || command == F_OFD_SETLKW)
    return checked_cancellable(SYS_fcntl, fd, command, argument);
  return checked(SYS_fcntl, fd, command, argument);
}

int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  const long argument = va_arg(rest, long);
  va_end(rest);
  return checked(SYS_ioctl, fd, request, argument);
}

int lockf(int fd, int command, off_t size) {
  struct flock region = {F_WRLCK, SEEK_CUR, 0, size, 0};
  switch (command) {
    case F_LOCK:
      return fcntl(fd, F_SETLKW, &region);
    case F_TLOCK:
      return fcntl(fd, F_SETLK, &region);
    case F_ULOCK:
      region.l_type = F_UNLCK;
      return fcntl(fd, F_SETLK, &region);
    case F_TEST:
      if (fcntl(fd, F_GETLK, &region) != 0) return -1;
      return region.l_type == F_UNLCK ? 0 : fail(EACCES);
    default:
      return fail(EINVAL);
  }
}
