// What a FILE is: a buffer in front of a device. At any time the buffer holds input or output.
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "libc/base/lock.h"

namespace libc {

// These work like the system calls: they fail with -1 and errno.
struct Device {
  ssize_t (*read)(FILE&, char*, size_t);
  ssize_t (*write)(FILE&, const char*, size_t);
  off_t (*seek)(FILE&, off_t, int);
  int (*close)(FILE&);
};

constexpr size_t kStreamBufferSize = 4096;
// The bytes in front of every buffer, so that ungetc has room however full it is.
constexpr size_t kPushBackRoom = 16;

enum class Buffering : char { kFull = _IOFBF, kLine = _IOLBF, kNone = _IONBF, kUndecided };

enum class Orientation : char { kNone, kBytes, kWideAscii, kWideUtf8 };

constexpr off_t kUnknownPosition = -1;

}  // namespace libc

struct __stream {
  // The read pointers are null unless the stream is reading, and the write pointers unless it is
  // writing.
  char* read_at = nullptr;
  char* read_end = nullptr;
  char* write_at = nullptr;
  char* write_end = nullptr;

  char* buffer = nullptr;
  size_t capacity = libc::kStreamBufferSize;
  char* grown_buffer = nullptr;  // from setvbuf or ungetc; to be freed
  libc::Buffering buffering = libc::Buffering::kUndecided;
  libc::Orientation orientation = libc::Orientation::kNone;
  bool readable = false;
  bool writable = false;
  bool appending = false;
  bool at_end = false;
  bool has_error = false;
  bool is_static = false;

  // Whether the bytes from `buffer` to `read_end` are those just before the device's position.
  bool mirrors_device = false;
  // The device's position, cached. It is known from a seek until the program may next use the
  // descriptor itself: after a flush, or at the end of the file.
  off_t position = libc::kUnknownPosition;
  const libc::Device* device = nullptr;
  int fd = -1;
  pid_t child = 0;         // of popen
  void* memory = nullptr;  // the state of a stream in memory

  int lock = 0;
  int lock_depth = 0;
  int guards = 0;  // how much of lock_depth comes from StreamGuards, and not from the program
  void* lock_owner = nullptr;
  bool holds_list_lock = false;  // its owner has kStreamsLock too, for fflush(NULL)

  FILE* previous = nullptr;
  FILE* next = nullptr;
};

namespace libc {

// Guarded by kStreamsLock.
extern FILE* open_streams;

ssize_t read_descriptor(FILE& stream, char* data, size_t size);
ssize_t write_descriptor(FILE& stream, const char* data, size_t size);
off_t seek_descriptor(FILE& stream, off_t offset, int whence);
extern const Device kDescriptorDevice;

// Turns fopen's mode into open's flags. -1 and errno if it is not one.
int open_flags(const char* mode);
// `flags` are open's. Null and errno if there is no memory.
FILE* new_stream(const Device& device, int flags);
void delete_stream(FILE& stream);

// The rest need the stream's lock, and set its flags and errno when they fail.

// Ends a thread that has been cancelled in a system call for this stream.
void end_thread_in(FILE& stream);
// Fails with EBADF, because the stream is not open in that direction. Returns false.
bool refuse(FILE& stream);
// Returns how much it took.
size_t write_stream(FILE& stream, const char* data, size_t size);
bool flush_output(FILE& stream);
// Empties the buffer, and leaves the device at the stream's logical position.
bool synchronize(FILE& stream);

bool begin_reading(FILE& stream);
// Reads from the device. Returns 0 at the end and on an error.
size_t read_device(FILE& stream, char* data, size_t size);
// Refills a buffer that has run out.
bool refill(FILE& stream);

LIBC_INLINE bool has_input(FILE& stream) {
  return stream.read_at != stream.read_end || refill(stream);
}

LIBC_INLINE int read_byte(FILE& stream) {
  return has_input(stream) ? static_cast<unsigned char>(*stream.read_at++) : EOF;
}

// Holds a stream's lock for a scope. Until there is a second thread it costs nothing.
class StreamGuard {
 public:
  LIBC_INLINE explicit StreamGuard(FILE* stream)
      : stream_(__libc_single_threaded ? nullptr : stream) {
    if (!stream_) return;
    flockfile(stream_);
    stream_->guards++;
  }
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;
  LIBC_INLINE ~StreamGuard() {
    if (!stream_) return;
    stream_->guards--;
    funlockfile(stream_);
  }

 private:
  FILE* stream_;
};

}  // namespace libc
