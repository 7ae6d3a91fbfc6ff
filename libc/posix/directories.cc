// Reading directories.

#include <dirent.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"

using namespace libc;

struct __directory {
  int fd;
  int lock;
  long position;
  size_t at;
  size_t end;
  alignas(dirent) char entries[16 << 10];
  // So that a program may copy the last entry as a whole struct dirent.
  dirent spare;
};

namespace {

DIR* directory_over(int fd) {
  auto* directory = static_cast<DIR*>(malloc(sizeof(DIR)));
  if (!directory) return nullptr;
  memset(directory, 0, offsetof(DIR, entries));
  directory->fd = fd;
  return directory;
}

// Returns 0, with no entry at the end, or an error number. The caller holds the lock.
int next_entry(DIR& directory, dirent*& entry) {
  entry = nullptr;
  if (directory.at == directory.end) {
    const long size =
        sys(SYS_getdents64, directory.fd, directory.entries, sizeof directory.entries);
    // A directory that has been removed is merely empty.
    if (size <= 0) return size == -ENOENT ? 0 : -size;
    directory.at = 0;
    directory.end = size;
  }
  entry = reinterpret_cast<dirent*>(directory.entries + directory.at);
  directory.at += entry->d_reclen;
  directory.position = entry->d_off;
  return 0;
}

size_t size_of(const dirent& entry) { return offsetof(dirent, d_name) + strlen(entry.d_name) + 1; }

struct Entries {
  dirent** array = nullptr;
  size_t count = 0;
  size_t capacity = 0;

  bool add(const dirent& entry) {
    if (count == capacity) {
      void* grown = reallocarray(array, capacity = 2 * capacity + 16, sizeof(void*));
      if (!grown) return false;
      array = static_cast<dirent**>(grown);
    }
    void* copy = malloc(size_of(entry));
    if (copy) array[count++] = static_cast<dirent*>(memcpy(copy, &entry, size_of(entry)));
    return copy != nullptr;
  }
};

}  // namespace

DIR* opendir(const char* path) {
  const int fd = open(path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return nullptr;
  DIR* directory = directory_over(fd);
  if (!directory) sys(SYS_close, fd);
  return directory;
}

DIR* fdopendir(int fd) {
  struct stat status;
  if (fstat(fd, &status) != 0) return nullptr;
  if (!S_ISDIR(status.st_mode)) return fail_null(ENOTDIR);
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  return directory_over(fd);
}

int closedir(DIR* directory) {
  const NoCancellation shield;
  if (!directory) return fail(EINVAL);
  const int fd = directory->fd;
  free(directory);
  return close(fd);
}

dirent* readdir(DIR* directory) {
  dirent* entry = nullptr;
  lock(directory->lock);
  if (const int error = next_entry(*directory, entry)) errno = error;
  unlock(directory->lock);
  return entry;
}

int readdir_r(DIR* directory, dirent* copy, dirent** result) {
  lock(directory->lock);
  const int error = next_entry(*directory, *result);
  if (*result) *result = static_cast<dirent*>(memcpy(copy, *result, size_of(**result)));
  unlock(directory->lock);
  return error;
}

void seekdir(DIR* directory, long position) {
  lock(directory->lock);
  sys(SYS_lseek, directory->fd, position, SEEK_SET);
  directory->position = position;
  directory->at = directory->end = 0;
  unlock(directory->lock);
}

void rewinddir(DIR* directory) { seekdir(directory, 0); }
long telldir(DIR* directory) { return directory->position; }
int dirfd(DIR* directory) { return directory->fd; }
int alphasort(const dirent** a, const dirent** b) { return strcmp((*a)->d_name, (*b)->d_name); }

int versionsort(const dirent** a, const dirent** b) {
  return strverscmp((*a)->d_name, (*b)->d_name);
}

int scandir(const char* path, dirent*** result, int (*wanted)(const dirent*),
            int (*compare)(const dirent**, const dirent**)) {
  DIR* directory = opendir(path);
  if (!directory) return -1;
  Entries entries;
  dirent* entry = nullptr;
  int error = 0;
  while (error == 0 && (error = next_entry(*directory, entry)) == 0 && entry) {
    if ((!wanted || wanted(entry)) && !entries.add(*entry)) error = ENOMEM;
  }
  closedir(directory);
  if (error != 0) {
    while (entries.count != 0) free(entries.array[--entries.count]);
    free(entries.array);
    return fail(error);
  }
  if (compare)
    qsort(entries.array, entries.count, sizeof(void*),
          reinterpret_cast<int (*)(const void*, const void*)>(compare));
  *result = entries.array;
  return entries.count;
}
