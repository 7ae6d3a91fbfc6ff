// open_wmemstream. It has no buffer, so the device gets whole characters and counts in them.

#include <fcntl.h>
#include <stdlib.h>

#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/wide/stream.h"
#include "libc/wide/utf8.h"

using namespace libc;

namespace {

struct WideMemory {
  wchar_t** data;
  size_t* shown_size;
  size_t capacity = 0;  // everything from `size` up to here is zero
  size_t size = 0;
  size_t position = 0;

  bool move_to(size_t place) {
    if (place >= capacity) {
      const size_t larger = max(place + 1, 2 * capacity);
      auto* grown =
          static_cast<wchar_t*>(reallocarray(capacity ? *data : nullptr, larger, sizeof(wchar_t)));
      if (!grown) return false;
      wmemset(grown + capacity, 0, larger - capacity);
      *data = grown;
      capacity = larger;
    }
    *shown_size = position = place;
    return true;
  }
};

WideMemory& memory_of(FILE& stream) { return *static_cast<WideMemory*>(stream.memory); }

ssize_t write_characters(FILE& stream, const char* bytes, size_t size) {
  WideMemory& memory = memory_of(stream);
  for (size_t at = 0; at < size;) {
    wchar_t c = 0;
    at += decode_any(true, c, bytes + at, size - at);
    if (!memory.move_to(memory.position + 1)) return -1;
    (*memory.data)[memory.position - 1] = c;
    memory.size = max(memory.size, memory.position);
  }
  return size;
}

off_t seek_characters(FILE& stream, off_t offset, int whence) {
  WideMemory& memory = memory_of(stream);
  const size_t place = offset + (whence == SEEK_SET   ? 0
                                 : whence == SEEK_CUR ? memory.position
                                                      : memory.size);
  if (place > PTRDIFF_MAX) return fail(EINVAL);
  return memory.move_to(place) ? static_cast<off_t>(place) : -1;
}

int close_characters(FILE& stream) {
  const WideMemory& memory = memory_of(stream);
  if (memory.capacity != 0) (*memory.data)[memory.position] = 0;
  free(stream.memory);
  return 0;
}

constexpr Device kWideMemory = {nullptr, write_characters, seek_characters, close_characters};

}  // namespace

FILE* open_wmemstream(wchar_t** data, size_t* size) {
  auto* memory = static_cast<WideMemory*>(malloc(sizeof(WideMemory)));
  FILE* stream = memory ? new_stream(kWideMemory, O_WRONLY) : nullptr;
  if (!stream) {
    free(memory);
    return nullptr;
  }
  *memory = {data, size};
  stream->memory = memory;
  stream->buffering = Buffering::kNone;
  stream->orientation = Orientation::kWideUtf8;
  if (memory->move_to(0)) return stream;
  fclose(stream);
  return fail_null(ENOMEM);
}
