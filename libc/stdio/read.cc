// Unformatted input.

#include <stdlib.h>
#include <string.h>

#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/stdio/stream.h"

using namespace libc;

namespace {

LIBC_INLINE int read_byte_locked(FILE* stream) {
  const StreamGuard guard(stream);
  return read_byte(*stream);
}

LIBC_INLINE size_t buffered(const FILE& stream) { return stream.read_end - stream.read_at; }

// How much of the buffer, up to `limit`, belongs to the line that `delimiter` ends.
LIBC_INLINE size_t line_part(const FILE& stream, int delimiter, size_t limit) {
  const size_t size = min(buffered(stream), limit);
  const auto* found = static_cast<const char*>(memchr(stream.read_at, delimiter, size));
  return found ? found + 1 - stream.read_at : size;
}

LIBC_INLINE size_t take(FILE& stream, char* to, size_t size) {
  memcpy(to, stream.read_at, size);
  stream.read_at += size;
  return size;
}

LIBC_INLINE size_t read_items(void* data, size_t size, size_t count, FILE& stream) {
  auto* to = static_cast<char*>(data);
  const size_t total = size * count;
  if (total == 0) return 0;
  size_t done = 0;
  while (done < total) {
    const size_t rest = total - done;
    size_t got = 0;
    if (buffered(stream) == 0 &&
        (rest >= stream.capacity || stream.buffering == Buffering::kNone)) {
      got = read_device(stream, to + done, rest);
    } else if (has_input(stream)) {
      got = take(stream, to + done, min(rest, buffered(stream)));
    }
    if (got == 0) return done / size;
    done += got;
  }
  return count;
}

LIBC_INLINE char* read_line(char* line, int size, FILE& stream) {
  if (size <= 0) return nullptr;
  const size_t limit = size - 1;
  size_t length = 0;
  while (length < limit && (length == 0 || line[length - 1] != '\n')) {
    if (!has_input(stream)) {
      // What a non-blocking descriptor has given so far is not thrown away.
      if (length == 0 || (!stream.at_end && errno != EAGAIN)) return nullptr;
      break;
    }
    length += take(stream, line + length, line_part(stream, '\n', limit - length));
  }
  line[length] = '\0';
  return line;
}

bool reserve(char*& line, size_t& capacity, size_t size) {
  if (line && size <= capacity) return true;
  const size_t wanted = max<size_t>(size, line ? 2 * capacity : 120);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it adds a model of getdelim to ours
  auto* grown = static_cast<char*>(realloc(line, wanted));
  if (!grown) return false;
  line = grown;
  capacity = wanted;
  return true;
}

// Moves the unread input to the end of a buffer twice its size, or of this one if that is larger.
bool make_push_back_room(FILE& stream) {
  const size_t size = buffered(stream);
  char* grown = nullptr;
  if (2 * size > stream.capacity) {
    grown = static_cast<char*>(malloc(kPushBackRoom + 2 * size));
    if (!grown) return false;
    stream.buffer = grown + kPushBackRoom;
    stream.capacity = 2 * size;
  }
  stream.read_end = stream.buffer + stream.capacity;
  stream.read_at = static_cast<char*>(memmove(stream.read_end - size, stream.read_at, size));
  if (grown) {
    free(stream.grown_buffer);
    stream.grown_buffer = grown;
  }
  return true;
}

}  // namespace

int fgetc(FILE* stream) { return read_byte_locked(stream); }
int getc(FILE* stream) { return read_byte_locked(stream); }
int getchar() { return read_byte_locked(stdin); }
int fgetc_unlocked(FILE* stream) { return read_byte(*stream); }
int getc_unlocked(FILE* stream) { return read_byte(*stream); }
int getchar_unlocked() { return read_byte(*stdin); }

int ungetc(int c, FILE* stream) {
  const StreamGuard guard(stream);
  if (c == EOF || !begin_reading(*stream)) return EOF;
  stream->mirrors_device = false;
  if (buffered(*stream) == 0)
    stream->read_at = stream->read_end = stream->buffer + stream->capacity;
  if (stream->read_at == stream->buffer - kPushBackRoom && !make_push_back_room(*stream))
    return EOF;
  *--stream->read_at = c;
  stream->at_end = false;
  return static_cast<unsigned char>(c);
}

size_t fread_unlocked(void* data, size_t size, size_t count, FILE* stream) {
  return read_items(data, size, count, *stream);
}

size_t fread(void* data, size_t size, size_t count, FILE* stream) {
  const StreamGuard guard(stream);
  return read_items(data, size, count, *stream);
}

char* fgets_unlocked(char* line, int size, FILE* stream) { return read_line(line, size, *stream); }

char* fgets(char* line, int size, FILE* stream) {
  const StreamGuard guard(stream);
  return read_line(line, size, *stream);
}

ssize_t getdelim(char** line, size_t* capacity, int delimiter, FILE* stream) {
  if (!line || !capacity) return fail(EINVAL);
  const StreamGuard guard(stream);
  if (!reserve(*line, *capacity, 1)) return -1;
  size_t length = 0;
  while (has_input(*stream)) {
    const size_t part = line_part(*stream, delimiter, SIZE_MAX);
    if (!reserve(*line, *capacity, length + part + 1)) {
      stream->has_error = true;
      return -1;
    }
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it adds a model of getdelim to ours
    length += take(*stream, *line + length, part);
    (*line)[length] = '\0';
    if ((*line)[length - 1] == static_cast<char>(delimiter)) break;
  }
  return length != 0 ? length : -1;
}

ssize_t getline(char** line, size_t* capacity, FILE* stream) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it adds a model of getdelim to ours
  return getdelim(line, capacity, '\n', stream);
}
