#include "ftrace/syscalls/value_writer.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/base/text.h"

namespace ftrace::syscalls {
namespace {

constexpr size_t kShownBytes = 40;
constexpr size_t kStracesString = 256;
// A longer name is cut in the middle. More of its end is kept, because that tells more than its
// start.
constexpr size_t kShownStart = 100;
constexpr size_t kShownEnd = 300;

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

void ValueWriter::name(std::string_view text, bool is_quoted) {
  for (size_t i = 0; i < text.size(); i++) {
    if (i == kShownStart && text.size() > kShownStart + kShownEnd) {
      put(is_quoted ? "\"...\"" : "...");
      i = text.size() - kShownEnd;
    }
    text[i] == '>' && !is_quoted ? put("\\076") : escaped(text[i], !is_for_strace());
  }
}

void ValueWriter::string(uintptr_t address, size_t most) {
  if (!is_readable(address)) return pointer(address);
  const char* const text = reinterpret_cast<const char*>(address);
  size_t size = 0;
  bool has_ended = false;
  for (; size < (is_for_strace() ? kStracesString : kLongestPath); size++) {
    if (size != most && (address + size) % arch::kPageBytes == 0 && !is_readable(address + size))
      break;
    has_ended = size == most || text[size] == '\0';
    if (has_ended) break;
  }
  put('"');
  name({text, size}, true);
  put(has_ended ? "\"" : "\"...");
}

// The kernel is asked each time. A remembered name would be wrong after a rename, or after a close
// that we have not seen.
void ValueWriter::file_of(int fd) {
  if (fd < 0 || is_for_strace() || !may_read_) return;
  FixedText<40> link;
  link << "/proc/thread-self/fd/" << static_cast<uint64_t>(fd);
  const long size = sys::optional_call(SYS_readlink, link.c_str(), room_, kLongestPath);
  if (size <= 0) return;
  put('<');
  name({room_, static_cast<size_t>(size)}, false);
  put('>');
}

}  // namespace ftrace::syscalls
