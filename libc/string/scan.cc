// Finding a byte. These read aligned vectors, which may take in bytes on either side of the
// string but never cross into another page.

#include <string.h>

#include "libc/x86_64/avx2.h"
#include "libc/x86_64/vector.h"

using namespace libc;

namespace {

// Up to this length, calling the AVX2 loop would cost more than it saves.
constexpr size_t kShort = 2 * avx2::kWidth;

// The offset of the first byte that is `first` or `second`, or at least `limit` if there is none.
LIBC_INLINE size_t find(const void* start, size_t limit, char first, char second) {
  const auto* text = static_cast<const char*>(start);
  const auto matches = [=](const char* at) __attribute__((always_inline)) {
    const Vector bytes = load<Vector>(at);
    return equal_lanes(bytes, splat(first)) | equal_lanes(bytes, splat(second));
  };
  const size_t skipped = reinterpret_cast<uintptr_t>(text) % kVectorSize;
  if (const unsigned lanes = matches(text - skipped) >> skipped) return first_lane(lanes);
  for (size_t at = kVectorSize - skipped; at < limit; at += kVectorSize) {
    if (at >= kShort && avx2::is_usable()) return avx2::first_of(text, at, limit, first, second);
    if (const unsigned lanes = matches(text + at)) return at + first_lane(lanes);
  }
  return limit;
}

}  // namespace

size_t strlen(const char* text) { return find(text, SIZE_MAX, 0, 0); }

size_t strnlen(const char* text, size_t limit) {
  const size_t at = limit ? find(text, limit, 0, 0) : 0;
  return at < limit ? at : limit;
}

void* memchr(const void* block, int byte, size_t size) {
  const size_t at = size ? find(block, size, byte, byte) : 0;
  return at < size ? static_cast<char*>(const_cast<void*>(block)) + at : nullptr;
}

char* strchrnul(const char* text, int c) {
  return const_cast<char*>(text) + find(text, SIZE_MAX, c, 0);
}

char* strchr(const char* text, int c) {
  char* found = const_cast<char*>(text) + find(text, SIZE_MAX, c, 0);
  return *found == static_cast<char>(c) ? found : nullptr;
}

void* memrchr(const void* block, int byte, size_t size) {
  auto* bytes = static_cast<char*>(const_cast<void*>(block));
  for (; size >= kVectorSize; size -= kVectorSize) {
    char* last = bytes + size - kVectorSize;
    if (const unsigned lanes = equal_lanes(load<Vector>(last), splat(byte)))
      return last + last_lane(lanes);
  }
  while (size-- != 0) {
    if (bytes[size] == static_cast<char>(byte)) return bytes + size;
  }
  return nullptr;
}

char* strrchr(const char* text, int c) {
  return static_cast<char*>(memrchr(text, c, strlen(text) + 1));
}
