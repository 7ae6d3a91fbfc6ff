#include "ftrace/syscalls/value_writer.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/base/text.h"

namespace ftrace::syscalls {
namespace {

constexpr size_t kShownBytes = 40;
constexpr size_t kShownString = 256;

}  // namespace

void ValueWriter::begin() {
  head_ = size_;
  put("head");
}

void ValueWriter::end(uint8_t slot) {
  constexpr std::string_view kEllipsis = "...";
  if (size_ == sizeof values_) {
    if (size_ - head_ < sizeof(ValueHead) + kEllipsis.size()) {
      size_ = head_;
      return;
    }
    store_text(std::end(values_) - kEllipsis.size(), kEllipsis);
  }
  const auto bytes = static_cast<uint16_t>(size_ - head_ - sizeof(ValueHead));
  store(values_ + head_, ValueHead{ValueKind::kText, slot, bytes});
}

bool ValueWriter::is_readable(uintptr_t address, size_t size) {
  for (const uintptr_t byte : {address, address + size - 1}) {
    const uintptr_t page = round_down(byte, arch::kPageBytes);
    if (page == 0 || !may_read_ || (page != readable_page_ && !sys::is_readable(page)))
      return false;
    readable_page_ = page;
  }
  return true;
}

void ValueWriter::put(char c) {
  if (size_ < sizeof values_) values_[size_++] = c;
}

void ValueWriter::put(const char* text) {
  while (*text != '\0') put(*text++);
}

void ValueWriter::put(std::string_view text) {
  for (const char c : text) put(c);
}

void ValueWriter::digits(unsigned long n, unsigned base) {
  if (n >= base) digits(n / base, base);
  put("0123456789abcdef"[n % base]);
}

void ValueWriter::decimal(long n) {
  if (n < 0) put('-');
  digits(n < 0 ? 0UL - n : n, 10);
}

void ValueWriter::hexadecimal(unsigned long n) {
  if (n != 0) put("0x");
  digits(n, 16);
}

void ValueWriter::octal(unsigned long n) {
  if (n != 0) put('0');
  digits(n, 8);
}

void ValueWriter::pointer(uintptr_t address) { address != 0 ? hexadecimal(address) : put("NULL"); }

// Whoever shows the value escapes the bytes from 0x80 on that are no printable UTF-8.
void ValueWriter::escaped(unsigned char c, bool keeps_utf8) {
  if (c >= ' ' && c != 0x7f && (c < 0x80 || keeps_utf8) && c != '"' && c != '\\') return put(c);
  put('\\');
  if (c == '"' || c == '\\') return put(c);
  if (c >= '\t' && c <= '\r') return put("tnvfr"[c - '\t']);
  for (int shift = 6; shift >= 0; shift -= 3) put('0' + (c >> shift & 7));
}

void ValueWriter::bytes(uintptr_t address, size_t size) {
  const size_t shown = std::min(size, kShownBytes);
  if (shown != 0 && !is_readable(address, shown)) return pointer(address);
  put('"');
  for (size_t i = 0; i < shown; i++) escaped(load<char>(address + i), false);
  put(shown < size ? "\"..." : "\"");
}

void ValueWriter::string(uintptr_t address) {
  if (!is_readable(address)) return pointer(address);
  put('"');
  for (uintptr_t at = address; at < address + kShownString; at++) {
    if (at % arch::kPageBytes == 0 && !is_readable(at)) break;
    const char c = load<char>(at);
    if (c == '\0') return put('"');
    escaped(c, !is_for_strace_);
  }
  put("\"...");
}

// The kernel is asked each time. A remembered name would be wrong after a rename, or after a close
// that we have not seen.
void ValueWriter::file_of(int fd) {
  if (fd < 0 || is_for_strace_ || !may_read_) return;
  FixedText<40> link;
  link << "/proc/thread-self/fd/" << static_cast<uint64_t>(fd);
  char file[kShownString + 1];
  const long size = sys::optional_call(SYS_readlink, link.c_str(), file, sizeof file);
  if (size <= 0) return;
  put('<');
  for (const char c : std::string_view(file, std::min<size_t>(size, kShownString))) {
    c == '>' ? put("\\076") : escaped(c, true);
  }
  put(size == sizeof file ? "...>" : ">");
}

}  // namespace ftrace::syscalls
