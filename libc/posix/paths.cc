// Paths as text: the working directory, canonical names and their parts.

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libc/base/syscall.h"

using namespace libc;

namespace {

constexpr int kMostLinks = 40;

char dot[] = ".";

// Removes a path's last slashes, unless they are all of it, and returns its last component.
char* last_component(char* path) {
  char* end = path + strlen(path);
  while (end > path + 1 && end[-1] == '/') *--end = '\0';
  char* slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// Follows a path a component at a time. `done` has no links in it, and is "" for the root.
class Resolver {
 public:
  const char* resolve(const char* path) {
    if (*path == '\0') return fail_null(ENOENT);
    if (*path != '/') {
      if (!getcwd(done_, sizeof done_)) return nullptr;
      length_ = done_[1] ? strlen(done_) : 0;
    }
    if (!push(path, strlen(path))) return nullptr;
    while (*(rest_ += strspn(rest_, "/"))) {
      const char* name = rest_;
      rest_ += strcspn(rest_, "/");
      if (!step(name, rest_ - name)) return nullptr;
    }
    done_[length_] = '\0';
    return length_ != 0 ? done_ : "/";
  }

  // After a failure, the path up to and including the part that was at fault.
  const char* reached() const { return done_; }

 private:
  bool refuse(int error) {
    errno = error;
    return false;
  }

  // Puts text in front of what is still to do.
  bool push(const char* text, size_t size) {
    if (size > static_cast<size_t>(rest_ - pending_)) return refuse(ENAMETOOLONG);
    rest_ = static_cast<char*>(memmove(rest_ - size, text, size));
    if (*rest_ == '/') length_ = 0;
    return true;
  }

  bool step(const char* name, size_t size) {
    if (size <= 2 && strncmp(name, "..", size) == 0) {
      while (size == 2 && length_ != 0 && done_[--length_] != '/') continue;
      return true;
    }
    if (length_ + size + 2 > sizeof done_) return refuse(ENAMETOOLONG);
    done_[length_] = '/';
    *static_cast<char*>(mempcpy(done_ + length_ + 1, name, size)) = '\0';
    const long room = rest_ - pending_;
    const long target_size = sys(SYS_readlinkat, AT_FDCWD, done_, pending_, room);
    if (target_size == -EINVAL) {
      length_ += size + 1;
      struct stat status;
      return *rest_ == '\0' || (stat(done_, &status) == 0 && S_ISDIR(status.st_mode)) ||
             refuse(ENOTDIR);
    }
    if (failed(target_size)) return refuse(-target_size);
    if (++links_ > kMostLinks) return refuse(ELOOP);
    return target_size < room ? push(pending_, target_size) : refuse(ENAMETOOLONG);
  }

  char done_[PATH_MAX] = {};
  size_t length_ = 0;
  char pending_[2 * PATH_MAX] = {};
  char* rest_ = pending_ + sizeof pending_ - 1;
  int links_ = 0;
};

}  // namespace

char* getcwd(char* buffer, size_t size) {
  if (buffer && size == 0) return fail_null(EINVAL);
  const size_t room = size != 0 ? size : PATH_MAX;
  char* path = buffer ? buffer : static_cast<char*>(malloc(room));
  if (!path) return nullptr;
  *path = '\0';
  const long result = sys(SYS_getcwd, path, room);
  // For a directory outside the root, the kernel gives a name that starts with "(unreachable)".
  if (!failed(result) && *path == '/') return path;
  if (!buffer) free(path);
  return fail_null(failed(result) ? -result : ENOENT);
}

char* realpath(const char* path, char* buffer) {
  if (!path) return fail_null(EINVAL);
  Resolver resolver;
  const char* resolved = resolver.resolve(path);
  if (!resolved) {
    // GNU's programs use this to name a file that is yet to be made.
    if (buffer && (errno == ENOENT || errno == EACCES)) strcpy(buffer, resolver.reached());
    return nullptr;
  }
  return buffer ? strcpy(buffer, resolved) : strdup(resolved);
}

char* canonicalize_file_name(const char* path) { return realpath(path, nullptr); }

// $PWD is preferred if it is right, because it keeps the symbolic links that the user followed.
char* get_current_dir_name() {
  const char* named = getenv("PWD");
  struct stat there;
  struct stat here;
  const bool is_right = named && stat(named, &there) == 0 && stat(".", &here) == 0 &&
                        there.st_dev == here.st_dev && there.st_ino == here.st_ino;
  return is_right ? strdup(named) : getcwd(nullptr, 0);
}

char* basename(char* path) {
  if (!path || !*path) return dot;
  char* name = last_component(path);
  return *name ? name : path;
}

char* dirname(char* path) {
  if (!path) return dot;
  char* end = last_component(path);
  if (end == path) return dot;
  while (end > path + 1 && end[-1] == '/') end--;
  *end = '\0';
  return path;
}
