// A stream's position and flags.

#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/stdio/stream.h"

using namespace libc;

namespace {

// Moves within the input that the buffer holds, if the place is there.
LIBC_INLINE bool seek_in_buffer(FILE& stream, off_t offset, int whence) {
  if (!stream.read_at || !stream.mirrors_device || stream.position == kUnknownPosition ||
      whence == SEEK_END)
    return false;
  const off_t origin = whence == SEEK_CUR ? stream.read_at - stream.buffer
                                          : stream.read_end - stream.buffer - stream.position;
  if (offset < -origin || offset > stream.read_end - stream.buffer - origin) return false;
  // Another process may share the descriptor, and may have moved it.
  if (stream.device->seek(stream, stream.position, SEEK_SET) < 0) return false;
  stream.read_at = stream.buffer + origin + offset;
  return true;
}

}  // namespace

int fseeko(FILE* stream, off_t offset, int whence) {
  if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END) return fail(EINVAL);
  const StreamGuard guard(stream);
  if (seek_in_buffer(*stream, offset, whence)) return 0;
  if (!flush_output(*stream)) return -1;
  if (whence == SEEK_CUR &&
      __builtin_sub_overflow(offset, stream->read_end - stream->read_at, &offset))
    return fail(EINVAL);
  const off_t position = stream->device->seek(*stream, offset, whence);
  if (position < 0) return -1;
  // The position is cached only for a descriptor, where asking for it costs a system call.
  if (stream->device == &kDescriptorDevice) stream->position = position;
  stream->read_at = stream->read_end = stream->write_at = stream->write_end = nullptr;
  stream->at_end = false;
  return 0;
}

off_t ftello(FILE* stream) {
  const StreamGuard guard(stream);
  const off_t unwritten = stream->write_at ? stream->write_at - stream->buffer : 0;
  const bool goes_to_end = stream->appending && unwritten != 0;
  const off_t position = goes_to_end || stream->position == kUnknownPosition
                             ? stream->device->seek(*stream, 0, goes_to_end ? SEEK_END : SEEK_CUR)
                             : stream->position;
  if (position < 0) return -1;
  // ungetc can push back more than has been read.
  return max<off_t>(position + unwritten - (stream->read_end - stream->read_at), 0);
}

int fseek(FILE* stream, long offset, int whence) { return fseeko(stream, offset, whence); }
long ftell(FILE* stream) { return ftello(stream); }
int fsetpos(FILE* stream, const fpos_t* position) {
  return fseeko(stream, position->__offset, SEEK_SET);
}

int fgetpos(FILE* stream, fpos_t* position) {
  position->__offset = ftello(stream);
  return position->__offset < 0 ? -1 : 0;
}

void rewind(FILE* stream) {
  const StreamGuard guard(stream);
  fseeko(stream, 0, SEEK_SET);
  clearerr_unlocked(stream);
}

void clearerr_unlocked(FILE* stream) { stream->at_end = stream->has_error = false; }
int feof_unlocked(FILE* stream) { return stream->at_end; }
int ferror_unlocked(FILE* stream) { return stream->has_error; }
int fileno_unlocked(FILE* stream) { return fileno(stream); }
int fileno(FILE* stream) { return stream->fd >= 0 ? stream->fd : fail(EBADF); }

void clearerr(FILE* stream) {
  const StreamGuard guard(stream);
  clearerr_unlocked(stream);
}

int feof(FILE* stream) {
  const StreamGuard guard(stream);
  return stream->at_end;
}

int ferror(FILE* stream) {
  const StreamGuard guard(stream);
  return stream->has_error;
}
