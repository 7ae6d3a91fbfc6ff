// fmemopen and open_memstream.

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/numbers.h"
#include "libc/base/syscall.h"
#include "libc/stdio/stream.h"

using namespace libc;

namespace {

struct Memory {
  char* data;
  size_t capacity;
  size_t size = 0;
  size_t position = 0;
  // The caller's variables, which open_memstream keeps up to date.
  char** shown_data = nullptr;
  size_t* shown_size = nullptr;
};

Memory& memory_of(FILE& stream) { return *static_cast<Memory*>(stream.memory); }

off_t move_position(Memory& memory, off_t offset, int whence, size_t limit) {
  const size_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? memory.position : memory.size;
  if (base + offset > limit) return fail(EINVAL);
  return memory.position = base + offset;
}

size_t copy_in(Memory& memory, const char* data, size_t size) {
  memcpy(memory.data + memory.position, data, size);
  memory.position += size;
  memory.size = max(memory.size, memory.position);
  return size;
}

int close_memory(FILE& stream) {
  free(stream.memory);
  return 0;
}

ssize_t read_memory(FILE& stream, char* data, size_t size) {
  Memory& memory = memory_of(stream);
  size = min(size, memory.size - min(memory.size, memory.position));
  memcpy(data, memory.data + memory.position, size);
  memory.position += size;
  return size;
}

ssize_t write_fixed(FILE& stream, const char* data, size_t size) {
  Memory& memory = memory_of(stream);
  if (stream.appending) memory.position = memory.size;
  if (memory.position == memory.capacity) return fail(ENOSPC);
  const size_t old_size = memory.size;
  size = copy_in(memory, data, min(size, memory.capacity - memory.position));
  if (memory.size == old_size) return size;
  // In a full array that is only written, the terminator takes the last byte's place.
  const bool write_only = !stream.readable && !stream.appending;
  if (memory.size < memory.capacity || write_only) {
    memory.data[min(memory.size, memory.capacity - 1)] = '\0';
  }
  return size;
}

off_t seek_fixed(FILE& stream, off_t offset, int whence) {
  return move_position(memory_of(stream), offset, whence, memory_of(stream).capacity);
}

// Pads the data with zeros up to `size`, and puts a terminator after that.
bool extend(Memory& memory, size_t size) {
  if (size >= memory.capacity) {
    const size_t capacity = max(size + 1, 2 * memory.capacity);
    auto* grown = static_cast<char*>(realloc(memory.data, capacity));
    if (!grown) return false;
    *memory.shown_data = memory.data = grown;
    memory.capacity = capacity;
  }
  if (size >= memory.size) memset(memory.data + memory.size, 0, size + 1 - memory.size);
  return true;
}

ssize_t write_growing(FILE& stream, const char* data, size_t size) {
  Memory& memory = memory_of(stream);
  if (!extend(memory, memory.position + size)) return -1;
  copy_in(memory, data, size);
  *memory.shown_size = memory.position;
  return size;
}

off_t seek_growing(FILE& stream, off_t offset, int whence) {
  Memory& memory = memory_of(stream);
  if (move_position(memory, offset, whence, PTRDIFF_MAX) < 0 || !extend(memory, memory.position))
    return -1;
  return *memory.shown_size = memory.position;
}

int close_growing(FILE& stream) {
  const Memory& memory = memory_of(stream);
  if (memory.position < memory.capacity) memory.data[memory.position] = '\0';
  return close_memory(stream);
}

constexpr Device kFixed = {read_memory, write_fixed, seek_fixed, close_memory};
constexpr Device kGrowing = {read_memory, write_growing, seek_growing, close_growing};

// With `extra`, that many zeros follow the state.
FILE* stream_in_memory(const Device& device, int flags, size_t extra) {
  void* state = extra > PTRDIFF_MAX ? fail_null(ENOMEM) : malloc(sizeof(Memory) + extra);
  FILE* stream = state ? new_stream(device, flags) : nullptr;
  if (!stream) {
    free(state);
    return nullptr;
  }
  stream->memory = memset(state, 0, sizeof(Memory) + extra);
  return stream;
}

}  // namespace

FILE* fmemopen(void* array, size_t capacity, const char* mode) {
  const int flags = open_flags(mode);
  FILE* stream = flags < 0 ? nullptr : stream_in_memory(kFixed, flags, array ? 0 : capacity);
  if (!stream) return nullptr;
  Memory& memory = memory_of(*stream);
  memory = {static_cast<char*>(array ? array : &memory + 1), capacity};
  if (flags & O_APPEND) {
    memory.position = memory.size = strnlen(memory.data, capacity);
  } else if (!(flags & O_TRUNC)) {
    memory.size = capacity;
  } else if (stream->readable && capacity != 0) {
    memory.data[0] = '\0';
  }
  return stream;
}

FILE* open_memstream(char** data, size_t* size) {
  FILE* stream = stream_in_memory(kGrowing, O_WRONLY, 0);
  if (!stream) return nullptr;
  memory_of(*stream) = {.data = nullptr, .capacity = 0, .shown_data = data, .shown_size = size};
  *size = 0;
  if (extend(memory_of(*stream), 0)) return stream;
  fclose(stream);
  return fail_null(ENOMEM);
}
