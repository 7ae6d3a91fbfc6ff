// The functions that the compiler and the standard headers call implicitly. The libc's versions may
// be traced, replaced by the program, or use vector registers. The build makes these local.

#include <cstddef>
#include <cstdint>

#include "ftrace/arch/cpu.h"

extern "C" {

void* memcpy(void* to, const void* from, size_t size) {
  auto* out = static_cast<char*>(to);
  const auto* in = static_cast<const char*>(from);
  if (size >= ftrace::arch::kBulkBytes) {
    ftrace::arch::bulk_copy(out, in, size);
    return to;
  }
  for (; size >= 8; size -= 8, in += 8, out += 8) {
    uint64_t word;
    __builtin_memcpy(&word, in, 8);
    __builtin_memcpy(out, &word, 8);
  }
  while (size-- > 0) *out++ = *in++;
  return to;
}

void* memmove(void* to, const void* from, size_t size) {
  if (reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) >= size) {
    return memcpy(to, from, size);
  }
  while (size-- > 0) static_cast<char*>(to)[size] = static_cast<const char*>(from)[size];
  return to;
}

void* memset(void* to, int byte, size_t size) {
  auto* out = static_cast<char*>(to);
  if (size >= ftrace::arch::kBulkBytes) {
    ftrace::arch::bulk_fill(out, byte, size);
    return to;
  }
  while (size-- > 0) *out++ = static_cast<char>(byte);
  return to;
}

int memcmp(const void* left, const void* right, size_t size) {
  const auto* a = static_cast<const uint8_t*>(left);
  const auto* b = static_cast<const uint8_t*>(right);
  for (size_t i = 0; i < size; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

void* memchr(const void* bytes, int byte, size_t size) {
  const auto* at = static_cast<const uint8_t*>(bytes);
  for (; size > 0; size--, at++) {
    if (*at == static_cast<uint8_t>(byte)) return const_cast<uint8_t*>(at);
  }
  return nullptr;
}

size_t strlen(const char* text) {
  size_t size = 0;
  while (text[size] != '\0') size++;
  return size;
}

void __cxa_pure_virtual() { __builtin_trap(); }
}
