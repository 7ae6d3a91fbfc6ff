#include "ftrace/outputs/spared_descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "ftrace/abi/control.h"
#include "ftrace/base/system.h"

namespace ftrace::spared {
namespace {

struct Entry {
  // The program may have put a file of its own at that number.
  bool is_still_ours() const {
    struct stat status = {};
    return sys::status_of(fd, status) == 0 && status.st_dev == device && status.st_ino == inode;
  }

  std::atomic<int> fd;  // 0 while the entry is free.
  uint16_t closes;
  bool is_doubted;
  uint64_t device;
  uint64_t inode;
};

// A console, a log and a recording for each trace, and for one that is about to replace another.
constinit Entry entries[3 * (kMaxTraces + 1)] = {};

Entry* find(int fd) {
  for (Entry& entry : entries) {
    if (fd != 0 && entry.fd == fd) return &entry;
  }
  return nullptr;
}

}  // namespace

long copy_high(int fd, uint32_t room) {
  constexpr rlim_t kUsualLimit = 1024;
  rlimit limit = {};
  sys::call(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  const rlim_t lowest = std::clamp<rlim_t>(limit.rlim_cur, room + 3, kUsualLimit) - room;
  const long copy = sys::call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);
  return copy >= 0 ? copy : sys::call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 3);
}

// A descriptor with a low number is not protected, because the program may count on reusing that
// number.
void add(int fd, uint64_t device, uint64_t inode) {
  constexpr int kLowest = 32;
  forget(fd);
  for (Entry& entry : entries) {
    int none = 0;
    if (fd < kLowest || !entry.fd.compare_exchange_strong(none, fd)) continue;
    entry.closes = 0;
    entry.is_doubted = false;
    entry.device = device;
    entry.inode = inode;
    return;
  }
}

void forget(int fd) {
  if (Entry* entry = find(fd)) entry->fd = 0;
}

bool is_spared(int fd) {
  constexpr uint16_t kMostCloses = 1000;
  Entry* entry = find(fd);
  if (entry != nullptr && entry->is_still_ours() && entry->closes < kMostCloses) {
    entry->closes++;
    return true;
  }
  doubt(fd);
  return false;
}

void doubt(int fd) {
  if (Entry* entry = find(fd)) entry->is_doubted = true;
}

bool is_undoubted(int fd, uint64_t device, uint64_t inode) {
  const Entry* entry = find(fd);
  return entry != nullptr && !entry->is_doubted && entry->device == device && entry->inode == inode;
}

long close_range(uint32_t first, uint32_t last, uint32_t flags) {
  for (;;) {
    uint32_t ours = UINT32_MAX;
    for (const Entry& entry : entries) {
      const uint32_t fd = entry.fd;
      if (fd != 0 && fd >= first && fd <= last && fd < ours && entry.is_still_ours()) ours = fd;
    }
    if (ours == UINT32_MAX) return sys::call(SYS_close_range, first, last, flags);
    const long result = ours > first ? sys::call(SYS_close_range, first, ours - 1, flags) : 0;
    if (result != 0 || ours == last) return result;
    first = ours + 1;
  }
}

}  // namespace ftrace::spared
