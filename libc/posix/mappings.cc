// Mapping memory.

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libc/base/syscall.h"
#include "libc/thread/cancel.h"

using namespace libc;

void* mmap(void* address, size_t size, int protection, int flags, int fd, off_t offset) {
  return reinterpret_cast<void*>(checked(SYS_mmap, address, size, protection, flags, fd, offset));
}

void* mremap(void* address, size_t old_size, size_t size, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void* target = flags & MREMAP_FIXED ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  return reinterpret_cast<void*>(checked(SYS_mremap, address, old_size, size, flags, target));
}

int munmap(void* address, size_t size) { return checked(SYS_munmap, address, size); }
int mlock(const void* address, size_t size) { return checked(SYS_mlock, address, size); }
int munlock(const void* address, size_t size) { return checked(SYS_munlock, address, size); }
int mlockall(int flags) {
  return to_errno(Reported(SYS_mlockall, flags).result(ftrace_mini_mlockall(flags)));
}
int munlockall() { return checked(SYS_munlockall); }
int msync(void* address, size_t size, int flags) {
  return checked_cancellable(SYS_msync, address, size, flags);
}
int memfd_create(const char* name, unsigned flags) {
  return checked(SYS_memfd_create, name, flags);
}

int mprotect(void* address, size_t size, int protection) {
  return checked(SYS_mprotect, address, size, protection);
}

int mincore(void* address, size_t size, unsigned char* pages) {
  return checked(SYS_mincore, address, size, pages);
}

int madvise(void* address, size_t size, int advice) {
  return checked(SYS_madvise, address, size, advice);
}

int posix_madvise(void* address, size_t size, int advice) {
  // Linux's MADV_DONTNEED has the same number, but would discard the contents.
  return advice == POSIX_MADV_DONTNEED ? 0 : -sys(SYS_madvise, address, size, advice);
}

// malloc never moves the break, so the program is free to.
void* sbrk(long change) {
  const unsigned long old_end = sys(SYS_brk, 0);
  const unsigned long end = old_end + change;
  const bool moved = change == 0 || static_cast<unsigned long>(sys(SYS_brk, end)) == end;
  return reinterpret_cast<void*>(moved ? static_cast<long>(old_end) : fail(ENOMEM));
}
