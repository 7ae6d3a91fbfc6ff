// Copying strings, by measuring them and then moving a block.

#include <stdlib.h>
#include <string.h>

void* mempcpy(void* to, const void* from, size_t size) {
  return static_cast<char*>(memcpy(to, from, size)) + size;
}

void* memccpy(void* to, const void* from, int byte, size_t size) {
  const auto* found = static_cast<const char*>(memchr(from, byte, size));
  if (found) return mempcpy(to, from, found + 1 - static_cast<const char*>(from));
  memcpy(to, from, size);
  return nullptr;
}

char* strcpy(char* to, const char* from) {
  return static_cast<char*>(memcpy(to, from, strlen(from) + 1));
}

char* stpcpy(char* to, const char* from) {
  return static_cast<char*>(mempcpy(to, from, strlen(from) + 1)) - 1;
}

char* stpncpy(char* to, const char* from, size_t size) {
  const size_t length = strnlen(from, size);
  return static_cast<char*>(memset(mempcpy(to, from, length), 0, size - length));
}

char* strncpy(char* to, const char* from, size_t size) {
  stpncpy(to, from, size);
  return to;
}

char* strcat(char* to, const char* from) {
  stpcpy(to + strlen(to), from);
  return to;
}

char* strncat(char* to, const char* from, size_t limit) {
  *static_cast<char*>(mempcpy(to + strlen(to), from, strnlen(from, limit))) = '\0';
  return to;
}

char* strndup(const char* text, size_t limit) {
  const size_t length = strnlen(text, limit);
  auto* copy = static_cast<char*>(malloc(length + 1));
  if (copy) *static_cast<char*>(mempcpy(copy, text, length)) = '\0';
  return copy;
}

char* strdup(const char* text) { return strndup(text, __SIZE_MAX__); }

size_t strlcpy(char* to, const char* from, size_t size) {
  const size_t length = strlen(from);
  if (size != 0) *static_cast<char*>(mempcpy(to, from, length < size ? length : size - 1)) = '\0';
  return length;
}

size_t strlcat(char* to, const char* from, size_t size) {
  const size_t used = strnlen(to, size);
  return used + strlcpy(to + used, from, size - used);
}
