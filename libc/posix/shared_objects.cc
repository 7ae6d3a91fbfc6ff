// Named shared memory and named semaphores. Each is a file in /dev/shm.

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

constexpr char kFolder[] = "/dev/shm/";
// The name and the contents are glibc's, so a program on either libc can open one.
constexpr char kSemaphorePrefix[] = "sem.";
constexpr long kSharedFutex = 128;
constexpr int kOpenFlags = O_NOFOLLOW | O_CLOEXEC;

using Path = char[sizeof kFolder + NAME_MAX];

// Returns false with errno set if `name` cannot be that of a file in the folder.
bool make_path(Path& path, const char* prefix, const char* name) {
  name += strspn(name, "/");
  if (*name == '\0' || strchr(name, '/')) return !fail(EINVAL);
  stpcpy(stpcpy(path, kFolder), prefix);
  return strlcat(path, name, sizeof path) < sizeof path || !fail(ENAMETOOLONG);
}

int remove_object(const char* prefix, const char* name) {
  Path path;
  if (!make_path(path, prefix, name)) return fail(errno == EINVAL ? ENOENT : errno);
  return unlink(path) == 0 ? 0 : fail(errno == EPERM ? EACCES : errno);
}

// No other process may see the file before it holds the semaphore, so it gets its name last.
int create_semaphore(const char* path, mode_t mode, unsigned value) {
  sem_t semaphore;
  if (sem_init(&semaphore, true, value) != 0) return -1;
  semaphore.__unused[0] = kSharedFutex;  // glibc reads this word
  char draft[] = "/dev/shm/.XXXXXX";
  const int fd = open(mktemp(draft), O_RDWR | O_CREAT | O_EXCL | kOpenFlags, mode);
  if (fd < 0) return -1;
  const bool named = write(fd, &semaphore, sizeof semaphore) > 0 && link(draft, path) == 0;
  sys(SYS_unlinkat, AT_FDCWD, draft, 0);
  if (!named) sys(SYS_close, fd);
  return named ? fd : -1;
}

int open_semaphore(const char* path, int flags, mode_t mode, unsigned value) {
  if ((flags & O_CREAT) && (flags & O_EXCL)) return create_semaphore(path, mode, value);
  for (;;) {
    int fd = open(path, O_RDWR | kOpenFlags);
    if (fd >= 0 || errno != ENOENT || !(flags & O_CREAT)) return fd;
    fd = create_semaphore(path, mode, value);
    if (fd >= 0 || errno != EEXIST) return fd;
  }
}

// Opening a semaphore again must give the same address, so each is mapped once and its uses
// counted.
struct Mapping {
  ino_t inode;
  sem_t* semaphore;
  long uses;
};

// Two trees of the same mappings, guarded by kSemaphoresLock.
void* by_inode;
void* by_address;

template <auto kKey>
int compare(const void* a, const void* b) {
  const auto left = static_cast<const Mapping*>(a)->*kKey;
  const auto right = static_cast<const Mapping*>(b)->*kKey;
  return (left > right) - (left < right);
}

template <auto kKey>
Mapping* find(void* tree, const Mapping& wanted) {
  void* node = tfind(&wanted, &tree, compare<kKey>);
  return node ? *static_cast<Mapping**>(node) : nullptr;
}

void forget(Mapping* mapping) {
  tdelete(mapping, &by_inode, compare<&Mapping::inode>);
  tdelete(mapping, &by_address, compare<&Mapping::semaphore>);
  sys(SYS_munmap, mapping->semaphore, sizeof(sem_t));
  free(mapping);
}

sem_t* map_semaphore(int fd) {
  struct stat status;
  if (fstat(fd, &status) != 0) return SEM_FAILED;
  if (status.st_size != sizeof(sem_t)) return fail_null(EINVAL);
  const Guard guard(kSemaphoresLock);
  if (Mapping* known = find<&Mapping::inode>(by_inode, {status.st_ino, nullptr, 0})) {
    known->uses++;
    return known->semaphore;
  }
  auto* mapping = static_cast<Mapping*>(malloc(sizeof(Mapping)));
  if (!mapping) return SEM_FAILED;
  void* page = mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  *mapping = {status.st_ino, static_cast<sem_t*>(page), 1};
  if (page != MAP_FAILED && tsearch(mapping, &by_inode, compare<&Mapping::inode>) &&
      tsearch(mapping, &by_address, compare<&Mapping::semaphore>))
    return mapping->semaphore;
  forget(mapping);
  return SEM_FAILED;
}

}  // namespace

int shm_open(const char* name, int flags, mode_t mode) {
  const NoCancellation shield;
  Path path;
  return make_path(path, "", name) ? open(path, flags | kOpenFlags, mode) : -1;
}

int shm_unlink(const char* name) { return remove_object("", name); }
int sem_unlink(const char* name) { return remove_object(kSemaphorePrefix, name); }

sem_t* sem_open(const char* name, int flags, ...) {
  const NoCancellation shield;
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
  const unsigned value = flags & O_CREAT ? va_arg(arguments, unsigned) : 0;
  va_end(arguments);
  Path path;
  if (!make_path(path, kSemaphorePrefix, name)) return SEM_FAILED;
  const int fd = open_semaphore(path, flags, mode, value);
  if (fd < 0) return SEM_FAILED;
  sem_t* semaphore = map_semaphore(fd);
  sys(SYS_close, fd);
  return semaphore;
}

int sem_close(sem_t* semaphore) {
  const Guard guard(kSemaphoresLock);
  Mapping* mapping = find<&Mapping::semaphore>(by_address, {0, semaphore, 0});
  if (!mapping) return fail(EINVAL);
  if (--mapping->uses == 0) forget(mapping);
  return 0;
}
