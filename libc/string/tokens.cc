// Runs of bytes from a set, and tokens.

#include <string.h>

#include "libc/x86_64/avx2.h"
#include "libc/x86_64/vector.h"

using namespace libc;

namespace {

// How many bytes at the start of `text` are in the set, or else are not.
LIBC_INLINE size_t span_by_table(const char* text, const char* set, bool inside) {
  Vector table[256 / kVectorSize];
#pragma GCC unroll 16
  for (Vector& part : table) part = splat(inside);
  auto* stops = reinterpret_cast<bool*>(table);
  for (; *set; set++) stops[static_cast<unsigned char>(*set)] = !inside;
  stops[0] = true;
  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  for (size_t at = 0;; at += 4) {
    if (stops[bytes[at]]) return at;
    if (stops[bytes[at + 1]]) return at + 1;
    if (stops[bytes[at + 2]]) return at + 2;
    if (stops[bytes[at + 3]]) return at + 3;
  }
}

}  // namespace

size_t strspn(const char* text, const char* accepted) {
  const size_t length = avx2::is_usable() ? avx2::span_inside(text, accepted) : avx2::kLargeSet;
  return length != avx2::kLargeSet ? length : span_by_table(text, accepted, true);
}

size_t strcspn(const char* text, const char* rejected) {
  if (!rejected[0] || !rejected[1]) return strchrnul(text, rejected[0]) - text;
  const size_t length = avx2::is_usable() ? avx2::span_outside(text, rejected) : avx2::kLargeSet;
  return length != avx2::kLargeSet ? length : span_by_table(text, rejected, false);
}

char* strpbrk(const char* text, const char* wanted) {
  text += strcspn(text, wanted);
  return *text ? const_cast<char*>(text) : nullptr;
}

char* strsep(char** rest, const char* separators) {
  char* token = *rest;
  if (!token) return nullptr;
  *rest = strpbrk(token, separators);
  if (*rest) *(*rest)++ = '\0';
  return token;
}

char* strtok_r(char* text, const char* separators, char** rest) {
  if (!text) text = *rest;
  if (!text) return nullptr;
  text += strspn(text, separators);
  *rest = text + strcspn(text, separators);
  if (*text == '\0') return nullptr;
  if (**rest) *(*rest)++ = '\0';
  return text;
}

char* strtok(char* text, const char* separators) {
  static char* rest;
  return strtok_r(text, separators, &rest);
}

char* basename(const char* path) {
  const char* slash = strrchr(path, '/');
  return const_cast<char*>(slash ? slash + 1 : path);
}
