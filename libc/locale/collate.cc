// The order of strings. In both locales it is that of their characters' numbers.

#include <string.h>
#include <wchar.h>

int strcoll(const char* a, const char* b) { return strcmp(a, b); }
int wcscoll(const wchar_t* a, const wchar_t* b) { return wcscmp(a, b); }

size_t strxfrm(char* to, const char* from, size_t size) {
  const size_t length = strlen(from);
  memcpy(to, from, length < size ? length + 1 : size);
  return length;
}

size_t wcsxfrm(wchar_t* to, const wchar_t* from, size_t size) {
  const size_t length = wcslen(from);
  wmemcpy(to, from, length < size ? length + 1 : size);
  return length;
}
