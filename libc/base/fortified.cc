// Distributions build their archives, libz.a and libstdc++.a among them, with _FORTIFY_SOURCE.
// glibc's headers then call these checking functions. `room` is the size of the destination, as far
// as the compiler knows it.

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>
#include <wchar.h>

#include "libc/base/fatal.h"

namespace {

void require(bool fits) {
  if (!fits) libc::fatal("*** buffer overflow detected ***: terminated\n");
}

}  // namespace

extern "C" {

void* __memcpy_chk(void* to, const void* from, size_t size, size_t room) {
  require(size <= room);
  return memcpy(to, from, size);
}

void* __memmove_chk(void* to, const void* from, size_t size, size_t room) {
  require(size <= room);
  return memmove(to, from, size);
}

void* __mempcpy_chk(void* to, const void* from, size_t size, size_t room) {
  require(size <= room);
  return mempcpy(to, from, size);
}

void* __memset_chk(void* to, int byte, size_t size, size_t room) {
  require(size <= room);
  return memset(to, byte, size);
}

char* __strcpy_chk(char* to, const char* from, size_t room) {
  require(strlen(from) < room);
  return strcpy(to, from);
}

char* __stpcpy_chk(char* to, const char* from, size_t room) {
  require(strlen(from) < room);
  return stpcpy(to, from);
}

char* __strncpy_chk(char* to, const char* from, size_t size, size_t room) {
  require(size <= room);
  return strncpy(to, from, size);
}

char* __strncat_chk(char* to, const char* from, size_t limit, size_t room) {
  require(strlen(to) + strnlen(from, limit) < room);
  return strncat(to, from, limit);
}

char* __strcat_chk(char* to, const char* from, size_t room) {
  return __strncat_chk(to, from, __SIZE_MAX__, room);
}

wchar_t* __wmemcpy_chk(wchar_t* to, const wchar_t* from, size_t count, size_t room) {
  require(count <= room);
  return wmemcpy(to, from, count);
}

wchar_t* __wmemmove_chk(wchar_t* to, const wchar_t* from, size_t count, size_t room) {
  require(count <= room);
  return wmemmove(to, from, count);
}

wchar_t* __wmemset_chk(wchar_t* to, wchar_t c, size_t count, size_t room) {
  require(count <= room);
  return wmemset(to, c, count);
}

size_t __mbsrtowcs_chk(wchar_t* to, const char** from, size_t count, mbstate_t* state,
                       size_t room) {
  require(count <= room);
  return mbsrtowcs(to, from, count, state);
}

ssize_t __read_chk(int fd, void* to, size_t size, size_t room) {
  require(size <= room);
  return read(fd, to, size);
}

long __fdelt_chk(long fd) {
  require(fd >= 0 && fd < FD_SETSIZE);
  return fd / NFDBITS;
}

[[noreturn]] void __longjmp_chk(jmp_buf buffer, int value) { longjmp(buffer, value); }

int __vfprintf_chk(FILE* stream, int /*level*/, const char* format, va_list arguments) {
  return vfprintf(stream, format, arguments);
}

int __vprintf_chk(int /*level*/, const char* format, va_list arguments) {
  return vprintf(format, arguments);
}

int __vsnprintf_chk(char* to, size_t size, int /*level*/, size_t room, const char* format,
                    va_list arguments) {
  require(size <= room);
  return vsnprintf(to, size, format, arguments);
}

int __vsprintf_chk(char* to, int /*level*/, size_t room, const char* format, va_list arguments) {
  const int length = vsnprintf(to, room, format, arguments);
  require(length < 0 || static_cast<size_t>(length) < room);
  return length;
}

int __fprintf_chk(FILE* stream, int level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = __vfprintf_chk(stream, level, format, arguments);
  va_end(arguments);
  return length;
}

int __printf_chk(int level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = __vprintf_chk(level, format, arguments);
  va_end(arguments);
  return length;
}

int __snprintf_chk(char* to, size_t size, int level, size_t room, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = __vsnprintf_chk(to, size, level, room, format, arguments);
  va_end(arguments);
  return length;
}

int __sprintf_chk(char* to, int level, size_t room, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = __vsprintf_chk(to, level, room, format, arguments);
  va_end(arguments);
  return length;
}
}
