#include "libc/stdio/stream.h"

#include <string.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/thread/cancel.h"

namespace libc {
namespace {

LIBC_INLINE void advance_position(FILE& stream, size_t size) {
  if (stream.position != kUnknownPosition) stream.position += size;
}

// The first input or output settles these.
LIBC_INLINE void decide_modes(FILE& stream) {
  if (stream.orientation == Orientation::kNone) stream.orientation = Orientation::kBytes;
  if (stream.buffering != Buffering::kUndecided) return;
  const int saved_errno = errno;
  stream.buffering = stream.fd >= 0 && isatty(stream.fd) ? Buffering::kLine : Buffering::kFull;
  errno = saved_errno;
}

bool begin_writing(FILE& stream) {
  if (!stream.writable) return refuse(stream);
  if (stream.read_at) synchronize(stream);
  decide_modes(stream);
  stream.read_at = stream.read_end = nullptr;
  stream.write_at = stream.buffer;
  stream.write_end = stream.buffer + (stream.buffering == Buffering::kNone ? 0 : stream.capacity);
  return true;
}

size_t write_device(FILE& stream, const char* data, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t written = stream.device->write(stream, data + done, size - done);
    if (written <= 0) {
      stream.has_error = true;
      break;
    }
    done += written;
  }
  // The cached position stays valid only if the stream is fully buffered and does not append.
  if (stream.appending || stream.buffering != Buffering::kFull) stream.position = kUnknownPosition;
  advance_position(stream, done);
  return done;
}

LIBC_INLINE size_t append(FILE& stream, const char* data, size_t size) {
  if (size > static_cast<size_t>(stream.write_end - stream.write_at)) {
    if (!flush_output(stream)) return 0;
    if (size >= static_cast<size_t>(stream.write_end - stream.buffer))
      return write_device(stream, data, size);
  }
  memcpy(stream.write_at, data, size);
  stream.write_at += size;
  return size;
}

// A prompt must be seen before the program waits for the answer.
void flush_prompt() {
  const NoCancellation shield;
  if (ftrylockfile(stdout) != 0) return;
  if (stdout->buffering == Buffering::kLine) flush_output(*stdout);
  funlockfile(stdout);
}

}  // namespace

bool refuse(FILE& stream) {
  stream.has_error = true;
  errno = EBADF;
  return false;
}

size_t write_stream(FILE& stream, const char* data, size_t size) {
  if (size == 0 || (!stream.write_at && !begin_writing(stream))) return 0;
  const auto* newline = static_cast<const char*>(
      stream.buffering == Buffering::kLine ? memrchr(data, '\n', size) : nullptr);
  const size_t lines = newline ? newline + 1 - data : 0;
  if (newline && (append(stream, data, lines) != lines || !flush_output(stream))) return 0;
  return lines + append(stream, data + lines, size - lines);
}

bool flush_output(FILE& stream) {
  if (!stream.write_at) return true;
  const size_t size = stream.write_at - stream.buffer;
  stream.write_at = stream.buffer;
  return write_device(stream, stream.buffer, size) == size;
}

bool synchronize(FILE& stream) {
  const bool flushed = flush_output(stream);
  stream.write_at = stream.write_end = nullptr;
  const off_t unread = stream.read_end - stream.read_at;
  // Input from a pipe cannot be put back, so it stays in the buffer.
  const int saved_errno = errno;
  if (unread == 0 || stream.device->seek(stream, -unread, SEEK_CUR) >= 0)
    stream.read_at = stream.read_end = nullptr;
  errno = saved_errno;
  stream.position = kUnknownPosition;
  return flushed;
}

bool begin_reading(FILE& stream) {
  if (stream.read_at) return true;
  if (!stream.readable) return refuse(stream);
  if (stream.write_at && !synchronize(stream)) return false;
  decide_modes(stream);
  stream.mirrors_device = false;
  stream.read_at = stream.read_end = stream.buffer;
  return true;
}

size_t read_device(FILE& stream, char* data, size_t size) {
  if (!begin_reading(stream) || stream.at_end) return 0;
  if (stream.buffering != Buffering::kFull) flush_prompt();
  const ssize_t count = stream.device->read(stream, data, size);
  stream.mirrors_device = false;
  if (count > 0) {
    advance_position(stream, count);
    return count;
  }
  stream.position = kUnknownPosition;
  (count == 0 ? stream.at_end : stream.has_error) = true;
  return 0;
}

bool refill(FILE& stream) {
  const size_t count = read_device(stream, stream.buffer,
                                   stream.buffering == Buffering::kNone ? 1 : stream.capacity);
  if (count == 0) return false;
  stream.read_at = stream.buffer;
  stream.read_end = stream.buffer + count;
  stream.mirrors_device = true;
  return true;
}

// Releases the locks that the thread's StreamGuards and fflush(NULL) hold. A clean-up handler
// cannot do that, because its record would outlive the call if a signal handler jumped out of it.
void end_thread_in(FILE& stream) {
  if (atomic_exchange(stream.holds_list_lock, false)) unlock(global_locks[kStreamsLock]);
  if (atomic_load(stream.lock_owner) == this_thread()) {
    for (int count = atomic_exchange(stream.guards, 0); count != 0; count--) funlockfile(&stream);
  }
  end_if_cancelled();
}

ssize_t read_descriptor(FILE& stream, char* data, size_t size) {
  if (!sys_unless_cancelled) return read(stream.fd, data, size);
  const long result = sys_unless_cancelled(SYS_read, stream.fd, reinterpret_cast<long>(data), size);
  if (is_cancellation(result)) end_thread_in(stream);
  return to_errno(result);
}

ssize_t write_descriptor(FILE& stream, const char* data, size_t size) {
  if (!sys_unless_cancelled) return write(stream.fd, data, size);
  const long result =
      sys_unless_cancelled(SYS_write, stream.fd, reinterpret_cast<long>(data), size);
  if (is_cancellation(result)) {
    // What a flush has not written goes back into the buffer.
    if (data >= stream.buffer && data < stream.write_end)
      stream.write_at = static_cast<char*>(memmove(stream.buffer, data, size)) + size;
    stream.position = kUnknownPosition;
    end_thread_in(stream);
  }
  return to_errno(result);
}

off_t seek_descriptor(FILE& stream, off_t offset, int whence) {
  return lseek(stream.fd, offset, whence);
}

static int close_descriptor(FILE& stream) { return close(stream.fd); }

const Device kDescriptorDevice = {read_descriptor, write_descriptor, seek_descriptor,
                                  close_descriptor};

}  // namespace libc
