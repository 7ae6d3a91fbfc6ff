// Opening and closing streams, and choosing their buffers.

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libc/base/list.h"
#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/stdio/stream.h"
#include "libc/thread/cancel.h"

using namespace libc;

namespace {

constexpr mode_t kNewFileMode = 0666;

void set_access(FILE& stream, int flags) {
  stream.readable = (flags & O_ACCMODE) != O_WRONLY;
  stream.writable = (flags & O_ACCMODE) != O_RDONLY;
  stream.appending = flags & O_APPEND;
}

void attach(FILE& stream, int fd, int flags) {
  stream.fd = fd;
  // So that ftell is right before the first write. A pipe has no end to go to.
  if ((flags & O_APPEND) && !stream.readable) sys(SYS_lseek, fd, 0, SEEK_END);
}

FILE* stream_over(int fd, int flags) {
  FILE* stream = new_stream(kDescriptorDevice, flags);
  if (stream) attach(*stream, fd, flags);
  return stream;
}

// This is a cancellation point, because opening a FIFO waits for its other end.
int open_for(FILE& stream, const char* path, int flags) {
  if (!sys_unless_cancelled) return open(path, flags, kNewFileMode);
  const long result =
      sys_unless_cancelled(SYS_openat, AT_FDCWD, reinterpret_cast<long>(path), flags, kNewFileMode);
  if (is_cancellation(result)) end_thread_in(stream);
  return to_errno(result);
}

// Opens the file under the stream's own descriptor number, if it has one.
int reopen_descriptor(FILE& stream, const char* path, int flags) {
  char own_path[32];
  if (!path) snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", stream.fd);
  const int fd = open_for(stream, path ? path : own_path, flags);
  if (fd < 0 || stream.fd < 0 || fd == stream.fd) return fd;
  const int result = dup3(fd, stream.fd, flags & O_CLOEXEC);
  sys(SYS_close, fd);
  return result;
}

// Closes the device, and leaves a stream on which every operation fails.
int shut(FILE& stream) {
  const NoCancellation shield;
  const int result = stream.device->close(stream);
  stream.read_at = stream.read_end = nullptr;
  stream.readable = stream.writable = false;
  stream.device = &kDescriptorDevice;
  stream.fd = -1;
  stream.child = 0;
  return result;
}

}  // namespace

int libc::open_flags(const char* mode) {
  int flags = 0;
  switch (*mode) {
    case 'r':
      flags = O_RDONLY;
      break;
    case 'w':
      flags = O_WRONLY | O_CREAT | O_TRUNC;
      break;
    case 'a':
      flags = O_WRONLY | O_CREAT | O_APPEND;
      break;
    default:
      return fail(EINVAL);
  }
  for (; *mode && *mode != ','; mode++) {
    if (*mode == '+') flags = (flags & ~O_ACCMODE) | O_RDWR;
    if (*mode == 'x') flags |= O_EXCL;
    if (*mode == 'e') flags |= O_CLOEXEC;
  }
  return flags;
}

FILE* libc::new_stream(const Device& device, int flags) {
  auto* stream = static_cast<FILE*>(malloc(sizeof(FILE) + kPushBackRoom + kStreamBufferSize));
  if (!stream) return nullptr;
  *stream = {.buffer = reinterpret_cast<char*>(stream + 1) + kPushBackRoom, .device = &device};
  set_access(*stream, flags);
  const Guard guard(kStreamsLock);
  push_front(open_streams, *stream);
  return stream;
}

void libc::delete_stream(FILE& stream) {
  {
    const Guard guard(kStreamsLock);
    take_out(open_streams, stream);
  }
  free(stream.grown_buffer);
  free(&stream);
}

FILE* fopen(const char* path, const char* mode) {
  const int flags = open_flags(mode);
  const int fd = flags < 0 ? -1 : open(path, flags, kNewFileMode);
  if (fd < 0) return nullptr;
  FILE* stream = stream_over(fd, flags);
  if (!stream) sys(SYS_close, fd);
  return stream;
}

FILE* fdopen(int fd, const char* mode) {
  const int flags = open_flags(mode);
  const int actual = flags < 0 ? -1 : fcntl(fd, F_GETFL);
  if (actual < 0) return nullptr;
  if ((actual & O_ACCMODE) != O_RDWR && (actual & O_ACCMODE) != (flags & O_ACCMODE))
    return fail_null(EINVAL);
  if (flags & ~actual & O_APPEND) fcntl(fd, F_SETFL, actual | O_APPEND);
  if (flags & O_CLOEXEC) fcntl(fd, F_SETFD, FD_CLOEXEC);
  // A descriptor that was appending already stays where it is.
  FILE* stream = stream_over(fd, flags & ~(actual & O_APPEND));
  if (stream) stream->appending = flags & O_APPEND;
  return stream;
}

FILE* freopen(const char* path, const char* mode, FILE* stream) {
  const StreamGuard guard(stream);
  synchronize(*stream);
  if (stream->device != &kDescriptorDevice) shut(*stream);
  const int flags = open_flags(mode);
  const int fd = flags < 0 ? -1 : reopen_descriptor(*stream, path, flags);
  if (fd < 0) {
    const int error = errno;
    shut(*stream);
    return fail_null(error);
  }
  stream->read_at = stream->read_end = nullptr;
  stream->at_end = stream->has_error = false;
  stream->buffering = Buffering::kUndecided;
  stream->orientation = Orientation::kNone;
  set_access(*stream, flags);
  attach(*stream, fd, flags);
  return stream;
}

// For pclose, it returns the child's status.
int fclose(FILE* stream) {
  int result = 0;
  {
    const StreamGuard guard(stream);
    const bool flushed = synchronize(*stream);
    result = shut(*stream);
    if (result == 0 && !flushed) result = EOF;
  }
  if (!stream->is_static) delete_stream(*stream);
  return result;
}

// The program's array is only a request for that much room: the stream uses memory of its own.
int setvbuf(FILE* stream, char* array, int mode, size_t size) {
  if (mode != _IOFBF && mode != _IOLBF && mode != _IONBF) return fail(EINVAL);
  const StreamGuard guard(stream);
  if (!synchronize(*stream)) return EOF;
  stream->buffering = static_cast<Buffering>(mode);
  if (mode == _IONBF || !array || size == 0 || stream->read_at) return 0;
  if (size > stream->capacity) {
    auto* grown = static_cast<char*>(size > PTRDIFF_MAX ? nullptr : malloc(kPushBackRoom + size));
    if (!grown) return fail(ENOMEM);
    free(stream->grown_buffer);
    stream->grown_buffer = grown;
    stream->buffer = grown + kPushBackRoom;
  }
  stream->capacity = size;
  return 0;
}

void setbuffer(FILE* stream, char* array, size_t size) {
  setvbuf(stream, array, array ? _IOFBF : _IONBF, size);
}

void setbuf(FILE* stream, char* array) { setbuffer(stream, array, BUFSIZ); }
void setlinebuf(FILE* stream) { setvbuf(stream, nullptr, _IOLBF, 0); }
