#include "ftrace/base/text.h"

#include <cerrno>

#include "ftrace/base/bytes.h"
#include "ftrace/base/escape.h"

namespace ftrace {
namespace {

const char* error_text(long error) {
  switch (error) {
    case EPERM:
      return "Operation not permitted";
    case ENOENT:
      return "No such file or directory";
    case EIO:
      return "Input/output error";
    case ENXIO:
      return "No such device or address";
    case EBADF:
      return "Bad file descriptor";
    case EAGAIN:
      return "Resource temporarily unavailable";
    case ENOMEM:
      return "Cannot allocate memory";
    case EACCES:
      return "Permission denied";
    case ENOTDIR:
      return "Not a directory";
    case EISDIR:
      return "Is a directory";
    case EINVAL:
      return "Invalid argument";
    case EMFILE:
      return "Too many open files";
    case ETXTBSY:
      return "Text file busy";
    case EFBIG:
      return "File too large";
    case ENODEV:
      return "No such device";
    case ENOSPC:
      return "No space left on device";
    case ESPIPE:
      return "Illegal seek";
    case EROFS:
      return "Read-only file system";
    case EPIPE:
      return "Broken pipe";
    case ENAMETOOLONG:
      return "File name too long";
    case ELOOP:
      return "Too many levels of symbolic links";
    case ENOBUFS:
      return "No buffer space available";
    case EDQUOT:
      return "Disk quota exceeded";
    default:
      return nullptr;
  }
}

}  // namespace

Text& Text::operator<<(std::string_view text) {
  size_ = store_text(data_ + size_, head(text, capacity_ - size_)) - data_;
  return *this;
}

Text& Text::operator<<(const char* text) { return *this << std::string_view(text); }

Text& Text::operator<<(uint64_t number) { return put_number(number, 10, 1); }

Text& Text::operator<<(Hex number) { return put_number(number.value, 16, number.digits); }

Text& Text::operator<<(Escaped text) {
  // Long text must leave room for the cause that follows it.
  size_ += escape_text(text.text, {data_ + size_, (capacity_ - size_) / 2});
  return *this;
}

Text& Text::operator<<(Cause cause) {
  const char* text = error_text(-cause.result);
  return text != nullptr ? *this << text : *this << "error " << -cause.result;
}

Text& Text::put_number(uint64_t value, unsigned base, int digits) {
  char buffer[20];
  char* first = std::end(buffer);
  for (uint64_t rest = 0; value != 0 || digits > 0; value = rest, digits--) {
    rest = base == 16 ? value >> 4 : value / base;
    *--first = "0123456789abcdef"[value - rest * base];
  }
  return *this << std::string_view(first, std::end(buffer) - first);
}

}  // namespace ftrace
