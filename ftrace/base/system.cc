#include "ftrace/base/system.h"

#include <fcntl.h>
#include <linux/futex.h>

#include <atomic>
#include <ctime>

#include "ftrace/base/seccomp.h"

namespace ftrace::sys {

uint32_t pid() {
  static std::atomic<uint32_t> latest;
  const long result = call(SYS_getpid);
  if (result > 0 && result != latest) latest = result;
  return result > 0 ? result : latest.load();
}

uint32_t tid() {
  const long result = call(SYS_gettid);
  return result > 0 ? result : arch::thread_pointer() / arch::kPageBytes | uint32_t{1} << 31;
}

int open(const char* path, int flags) { return open(path, flags, DEFFILEMODE); }

int open(const char* path, int flags, int mode) {
  return static_cast<int>(
      call_to_the_end(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, mode));
}

void close(int fd) { call(SYS_close, fd); }

long truncate(int fd, uint64_t bytes) { return call_to_the_end(SYS_ftruncate, fd, bytes); }

// A seccomp filter that was written for a recent glibc may allow newfstatat but not fstat.
long status_of(int fd, struct stat& status) {
  const long result = call(SYS_fstat, fd, &status);
  if (result == 0 || result == -EBADF) return result;
  return optional_call(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH);
}

std::string_view read_file(const char* path, std::span<char> buffer) {
  const auto fd = static_cast<int>(optional_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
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

bool is_readable(uintptr_t address) {
  // The kernel fetches the set before it finds that the operation is not one it knows.
  return call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(SignalSet)) == -EINVAL;
}

bool may_hold(uintptr_t address, uint32_t value) {
  // The kernel compares the word, and then wakes and moves no waiter.
  const long result = call(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, value);
  return result != -EFAULT && result != -EAGAIN;
}

// If a debugger interrupts a timed futex wait here, the kernel forgets how to restart the program's
// own timed wait. So the futex is used only where ppoll is refused.
bool sleep_ms(int milliseconds) {
  const uint32_t word = 0;
  timespec time = {0, milliseconds * 1'000'000L};
  return call(SYS_ppoll, nullptr, 0, &time, nullptr) == 0 ||
         call(SYS_futex, &word, FUTEX_WAIT_PRIVATE, word, &time) == -ETIMEDOUT;
}

void take_pending_signal(int signal) {
  const SignalSet set = signal_bit(signal);
  const timespec now = {};
  call(SYS_rt_sigtimedwait, &set, nullptr, &now, sizeof set);
}

SignalSet pending_signals() {
  SignalSet pending = 0;
  call(SYS_rt_sigpending, &pending, sizeof pending);
  return pending;
}

}  // namespace ftrace::sys
