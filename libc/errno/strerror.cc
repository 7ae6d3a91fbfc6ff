// The messages for error numbers.

#include <errno.h>
#include <string.h>

#include "libc/base/ascii.h"
#include "libc/base/numbers.h"
#include "libc/base/text_table.h"

namespace {

constexpr libc::KeyedText<unsigned char> kMessageList[] = {
    {0, "Success"},
#define ERROR(name, message) {name, message},
#include "libc/errno/errors.inc"
#undef ERROR
};
constexpr libc::TextTable<kMessageList> kMessages;

// Returns whether all of it fitted.
bool copy_cut(char* buffer, size_t size, const char* text) {
  if (size == 0) return false;
  const size_t length = libc::min(strlen(text), size - 1);
  *static_cast<char*>(mempcpy(buffer, text, length)) = '\0';
  return text[length] == '\0';
}

char* describe_unknown(int error, char* buffer, size_t size) {
  constexpr char kPrefix[] = "Unknown error ";
  char text[32] = {};
  char* start = libc::write_digits<10>(error < 0 ? -long{error} : error, text + sizeof text - 1);
  if (error < 0) *--start = '-';
  start -= sizeof kPrefix - 1;
  __builtin_memcpy(start, kPrefix, sizeof kPrefix - 1);
  copy_cut(buffer, size, start);
  return buffer;
}

}  // namespace

// This is GNU's form, which returns the message. Some programs assume POSIX's form wherever
// __GLIBC__ is not defined, and read the buffer, so the buffer is always filled too.
char* strerror_r(int error, char* buffer, size_t size) {
  const char* message = kMessages.find(error);
  if (!message) return describe_unknown(error, buffer, size);
  copy_cut(buffer, size, message);
  return const_cast<char*>(message);
}

extern "C" int __xpg_strerror_r(int error, char* buffer, size_t size) {
  if (const char* message = kMessages.find(error))
    return copy_cut(buffer, size, message) ? 0 : ERANGE;
  describe_unknown(error, buffer, size);
  return EINVAL;
}

char* strerror(int error) {
  static __thread char buffer[32];
  const char* message = kMessages.find(error);
  return message ? const_cast<char*>(message) : describe_unknown(error, buffer, sizeof buffer);
}
