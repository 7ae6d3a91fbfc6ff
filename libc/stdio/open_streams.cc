// The standard streams, the list of all streams, and their locks.

#include <unistd.h>

#include "libc/base/hooks.h"
#include "libc/base/syscall.h"
#include "libc/stdio/stream.h"
#include "libc/thread/thread.h"

using namespace libc;

namespace {

char buffers[3][kPushBackRoom + kStreamBufferSize];

constexpr FILE standard_stream(int fd, FILE* previous, FILE* next) {
  return {.buffer = buffers[fd] + kPushBackRoom,
          .buffering = fd == STDERR_FILENO ? Buffering::kNone : Buffering::kUndecided,
          .readable = fd == STDIN_FILENO,
          .writable = fd != STDIN_FILENO,
          .is_static = true,
          .device = &kDescriptorDevice,
          .fd = fd,
          .previous = previous,
          .next = next};
}

constinit FILE standard[3] = {
    standard_stream(STDIN_FILENO, &standard[1], nullptr),
    standard_stream(STDOUT_FILENO, &standard[2], &standard[0]),
    standard_stream(STDERR_FILENO, nullptr, &standard[1]),
};

LIBC_INLINE bool has_output(const FILE& stream) {
  const char* write_at = atomic_load(stream.write_at);
  return write_at && write_at != stream.buffer;
}

// Another thread may keep the lock for ever, so after a second the output is flushed without it.
void flush_last_output(FILE& stream) {
  bool locked = false;
  if (!__libc_single_threaded && atomic_load(stream.lock_owner) != this_thread()) {
    timespec limit = {};
    sys(SYS_clock_gettime, CLOCK_MONOTONIC, &limit);
    limit.tv_sec++;
    locked = lock(stream.lock, false, {&limit, CLOCK_MONOTONIC}) == 0;
  }
  flush_output(stream);
  if (locked) unlock(stream.lock);
}

// It does not wait for streams with no output: another thread may be blocked reading one.
LIBC_INLINE bool flush_all_output() {
  // A Guard would keep the thread from being cancelled.
  const bool locks_list = !__libc_single_threaded;
  if (locks_list) lock(global_locks[kStreamsLock]);
  bool flushed = true;
  for (FILE* stream = open_streams; stream; stream = stream->next) {
    if (!has_output(*stream)) continue;
    const StreamGuard stream_guard(stream);
    stream->holds_list_lock = locks_list;
    flushed &= flush_output(*stream);
    stream->holds_list_lock = false;
  }
  if (locks_list) unlock(global_locks[kStreamsLock]);
  return flushed;
}

}  // namespace

FILE* stdin = &standard[STDIN_FILENO];
FILE* stdout = &standard[STDOUT_FILENO];
FILE* stderr = &standard[STDERR_FILENO];
FILE* libc::open_streams = &standard[STDERR_FILENO];

int fflush_unlocked(FILE* stream) {
  return (stream ? synchronize(*stream) : flush_all_output()) ? 0 : EOF;
}

int fflush(FILE* stream) {
  const StreamGuard guard(stream);
  return fflush_unlocked(stream);
}

void libc::flush_streams_at_exit() {
  const Guard guard(kStreamsLock);
  for (FILE* stream = open_streams; stream; stream = stream->next) {
    if (has_output(*stream)) flush_last_output(*stream);
    // Whoever reads the descriptor next goes on from where the program stopped.
    if (stream->read_at == stream->read_end || ftrylockfile(stream) != 0) continue;
    synchronize(*stream);
    funlockfile(stream);
  }
}

void libc::unlock_streams_after_fork() {
  for (FILE* stream = open_streams; stream; stream = stream->next) {
    if (stream->lock_owner == this_thread()) continue;
    stream->lock = kUnlocked;
    stream->lock_depth = stream->guards = 0;
    stream->lock_owner = nullptr;
  }
}

void flockfile(FILE* stream) {
  if (atomic_load(stream->lock_owner) != this_thread()) lock(stream->lock);
  stream->lock_owner = this_thread();
  stream->lock_depth++;
}

int ftrylockfile(FILE* stream) {
  if (atomic_load(stream->lock_owner) != this_thread() && !try_lock(stream->lock)) return -1;
  stream->lock_owner = this_thread();
  stream->lock_depth++;
  return 0;
}

void funlockfile(FILE* stream) {
  if (--stream->lock_depth != 0) return;
  stream->lock_owner = nullptr;
  unlock(stream->lock);
}
