// ftw and nftw. A folder is read whole and closed before it is walked, so a tree of any depth takes
// one descriptor, and one more with FTW_CHDIR.

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libc/base/syscall.h"

using namespace libc;

namespace {

struct Identity {
  dev_t device;
  ino_t inode;
};

int compare_identities(const void* a, const void* b) { return memcmp(a, b, sizeof(Identity)); }

int is_member(const dirent* entry) {
  return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

// Its functions return 0 to go on, and otherwise what the walk is to return.
template <class Visit>
class Walker {
 public:
  Walker(Visit visit, int flags) : visit_(visit), flags_(flags) {}

  int walk(const char* root) {
    size_t size = strlcpy(path_, root, sizeof path_);
    if (size >= sizeof path_) return fail(ENAMETOOLONG);
    while (size > 1 && path_[size - 1] == '/') path_[--size] = '\0';
    if (flags_ & FTW_CHDIR) {
      start_ = open(".", O_PATH | O_CLOEXEC);
      if (start_ < 0) return -1;
    }
    int result = walk_file({static_cast<int>(basename(path_) - path_), 0});
    const int saved_errno = errno;
    tdestroy(seen_, free);
    if (flags_ & FTW_CHDIR) {
      if (fchdir(start_) != 0 && result == 0) result = -1;
      close(start_);
    }
    errno = saved_errno;
    return result;
  }

 private:
  // With FTW_CHDIR, goes to the folder that the first `size` bytes of the path name.
  bool enter(size_t size) {
    if (!(flags_ & FTW_CHDIR)) return true;
    const char next = path_[size];
    path_[size] = '\0';
    const bool entered = fchdir(start_) == 0 && (size == 0 || chdir(path_) == 0);
    path_[size] = next;
    return entered;
  }

  int tell(const struct stat& status, int kind, FTW place) {
    // With FTW_CHDIR, the FTW_DP call is made in the folder itself, and other calls in the parent.
    if (!enter(kind == FTW_DP ? strlen(path_) : place.base)) return -1;
    return visit_(path_, &status, kind, &place);
  }

  int walk_file(FTW place) {
    const bool follows = !(flags_ & FTW_PHYS);
    struct stat status = {};
    if (fstatat(start_, path_, &status, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
      const int error = errno;
      if (error != EACCES && error != ENOENT && error != ELOOP) return -1;
      if (follows && fstatat(start_, path_, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return tell(status, FTW_SLN, place);
      return place.level != 0 ? tell(status, FTW_NS, place) : fail(error);
    }
    if (place.level == 0) device_ = status.st_dev;
    if ((flags_ & FTW_MOUNT) && status.st_dev != device_) return 0;
    if (!S_ISDIR(status.st_mode))
      return tell(status, S_ISLNK(status.st_mode) ? FTW_SL : FTW_F, place);
    if (!follows) return walk_folder(status, place);

    // Links may lead to a folder again.
    const Identity identity = {status.st_dev, status.st_ino};
    if (tfind(&identity, &seen_, compare_identities)) return 0;
    auto* kept = static_cast<Identity*>(malloc(sizeof identity));
    if (kept && tsearch(&(*kept = identity), &seen_, compare_identities))
      return walk_folder(status, place);
    free(kept);
    return -1;
  }

  int walk_folder(const struct stat& status, FTW place) {
    if (faccessat(start_, path_, R_OK, AT_EACCESS) != 0 && errno == EACCES)
      return tell(status, FTW_DNR, place);
    int result = flags_ & FTW_DEPTH ? 0 : tell(status, FTW_D, place);
    if (result == 0) result = walk_members(place.level + 1);
    return result == 0 && (flags_ & FTW_DEPTH) ? tell(status, FTW_DP, place) : result;
  }

  int walk_members(int level) {
    dirent** members = nullptr;
    const int count = enter(0) ? scandir(path_, &members, is_member, nullptr) : -1;
    // The callback may have removed the folder.
    if (count < 0) return errno == ENOENT ? 0 : -1;
    const size_t size = strlen(path_);
    const size_t base = size + (path_[size - 1] != '/');
    int result = 0;
    for (int i = 0; i < count && result == 0; i++) {
      path_[size] = '/';
      const size_t room = sizeof path_ - base;
      result = strlcpy(path_ + base, members[i]->d_name, room) < room
                   ? walk_file({static_cast<int>(base), level})
                   : fail(ENAMETOOLONG);
    }
    path_[size] = '\0';
    for (int i = 0; i < count; i++) free(members[i]);
    free(members);
    return result;
  }

  Visit visit_;
  int flags_;
  int start_ = AT_FDCWD;
  dev_t device_ = 0;
  void* seen_ = nullptr;
  char path_[PATH_MAX];
};

}  // namespace

int nftw(const char* root, int (*visit)(const char*, const struct stat*, int, FTW*),
         int /*descriptors*/, int flags) {
  if (flags & ~(FTW_PHYS | FTW_MOUNT | FTW_CHDIR | FTW_DEPTH)) return fail(EINVAL);
  return Walker(visit, flags).walk(root);
}

int ftw(const char* root, int (*visit)(const char*, const struct stat*, int), int /*descriptors*/) {
  const auto adapted = [=](const char* path, const struct stat* status, int kind, FTW*) {
    return visit(path, status, kind == FTW_SLN ? FTW_NS : kind);
  };
  return Walker(adapted, 0).walk(root);
}
