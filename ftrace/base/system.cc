#include "ftrace/base/system.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>

namespace ftrace::sys {
namespace {

constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

}  // namespace

int open(const char* path, int flags) {
  return static_cast<int>(
      call_to_the_end(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0666));
}

void close(int fd) { call(SYS_close, fd); }

long truncate(int fd, uint64_t bytes) { return call_to_the_end(SYS_ftruncate, fd, bytes); }

std::string_view read_file(const char* path, std::span<char> buffer) {
  const int fd = open(path, O_RDONLY);
  if (fd < 0) return {};
  size_t size = 0;
  while (size < buffer.size()) {
    const long got = call_to_the_end(SYS_read, fd, buffer.data() + size, buffer.size() - size);
    if (got <= 0) break;
    size += got;
  }
  close(fd);
  return {buffer.data(), size};
}

long read_at(int fd, std::span<char> buffer, uint64_t offset) {
  size_t size = 0;
  while (size < buffer.size()) {
    const long got =
        call_to_the_end(SYS_pread64, fd, &buffer[size], buffer.size() - size, offset + size);
    if (got < 0) return got;
    if (got == 0) break;
    size += got;
  }
  return static_cast<long>(size);
}

long write_at(int fd, std::string_view bytes, uint64_t offset) {
  while (!bytes.empty()) {
    const long wrote = call_to_the_end(SYS_pwrite64, fd, bytes.data(), bytes.size(), offset);
    if (wrote <= 0) return wrote < 0 ? wrote : -EIO;
    bytes.remove_prefix(wrote);
    offset += wrote;
  }
  return 0;
}

char* map(size_t bytes) {
  const long result = call(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE, kPrivate, -1, 0);
  return result < 0 ? nullptr : reinterpret_cast<char*>(result);
}

void unmap(const void* memory, size_t bytes) {
  if (memory != nullptr) call(SYS_munmap, memory, bytes);
}

void replace_with_private(void* memory, size_t bytes) {
  call(SYS_mmap, memory, bytes, PROT_READ | PROT_WRITE, kPrivate | MAP_FIXED, -1, 0);
}

bool is_readable(uintptr_t address) {
  // The kernel fetches the set before it finds that the operation is not one it knows.
  return call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(SignalSet)) != -EFAULT;
}

bool may_hold(uintptr_t address, uint32_t value) {
  // The kernel compares the word, and then wakes and moves no waiter.
  const long result = call(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, value);
  return result != -EFAULT && result != -EAGAIN;
}

SignalSet pending_signals() {
  SignalSet pending = 0;
  call(SYS_rt_sigpending, &pending, sizeof pending);
  return pending;
}

}  // namespace ftrace::sys
