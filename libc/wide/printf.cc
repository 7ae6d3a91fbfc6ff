// The wprintf family and wcsftime. The engines for bytes do the work: the format goes to them in
// UTF-8, whatever the locale, and what they write is read back from it.

#include <stdlib.h>

#include "libc/base/syscall.h"
#include "libc/format/format.h"
#include "libc/time/strftime.h"
#include "libc/wide/stream.h"
#include "libc/wide/utf8.h"

using namespace libc;

namespace {

class FormatInUtf8 {
 public:
  explicit FormatInUtf8(const wchar_t* wide) {
    const size_t room = wcslen(wide) * kLongestCharacter + 1;
    text_ = room <= sizeof small_ ? small_ : static_cast<char*>(malloc(room));
    for (char* at = text_; at; wide++) {
      at += write_utf8(at, *wide);
      if (*wide == 0) break;
    }
  }
  FormatInUtf8(const FormatInUtf8&) = delete;
  FormatInUtf8& operator=(const FormatInUtf8&) = delete;
  ~FormatInUtf8() {
    if (text_ != small_) free(text_);
  }

  // Null if there was no memory.
  const char* text() const { return text_; }

 private:
  char small_[512];
  char* text_;
};

// Turns an engine's bytes into wide characters, on a stream or else in an array.
class Output {
 public:
  explicit Output(FILE* stream) : stream_(stream) {}
  Output(wchar_t* array, size_t room) : array_(array), room_(room) {}

  // Returns the number of characters, or -1 if `engine` returns false or they do not fit.
  template <class Engine>
  long fill(const wchar_t* format, Engine engine) {
    const FormatInUtf8 bytes(format);
    char batch[256];
    Sink sink(batch, sizeof batch, drain, this);
    const bool done = bytes.text() && engine(sink, bytes.text());
    const bool flushed = sink.flush();
    if (room_ != 0) array_[count_] = 0;
    return done && flushed ? static_cast<long>(count_) : -1;
  }

 private:
  // A batch may end in the middle of a character.
  static bool drain(void* context, const char* bytes, size_t size) {
    Output& self = *static_cast<Output*>(context);
    for (size_t i = 0; i < size; i++) {
      self.partial_[self.held_++] = bytes[i];
      const unsigned char first = self.partial_[0];
      if (first >= 0xc0 && (first << self.held_ & 0x80) && self.held_ < kLongestCharacter) continue;
      self.held_ = 0;
      const char* at = self.partial_;
      if (!self.put(read_utf8(at))) return false;
    }
    return true;
  }

  bool put(wchar_t c) {
    if (stream_ ? write_wide(*stream_, c) == WEOF : count_ + 1 >= room_) return false;
    if (!stream_) array_[count_] = c;
    count_++;
    return true;
  }

  FILE* stream_ = nullptr;
  wchar_t* array_ = nullptr;
  size_t room_ = 0;
  size_t count_ = 0;
  char partial_[8] = {};
  size_t held_ = 0;
};

// The sink counts characters, since widths and %n are in those.
void write_literal(Sink& sink, const char* bytes, size_t size) {
  sink.write(bytes, size);
  for (size_t i = 0; i < size; i++) sink.discount(is_continuation(bytes[i]));
}

// Takes a character from a string of either kind. Returns WEOF if its bytes are not one.
wint_t take(const void*& text, bool wide) {
  const auto* bytes = static_cast<const char*>(text);
  wchar_t c = wide ? *static_cast<const wchar_t*>(text) : 0;
  const int length = wide ? static_cast<int>(sizeof c) : mbtowc(&c, bytes, kLongestCharacter);
  text = bytes + length;
  return length < 0 ? WEOF : c;
}

bool write_text(Sink& sink, const Directive& directive, const void* text, bool wide) {
  const bool single = to_lower(directive.conversion) == 'c';
  size_t count = 0;
  for (const void* at = text; count < (single ? 1 : limit_of(directive)); count++) {
    const wint_t c = take(at, wide);
    if (c == WEOF) return false;
    if (c == 0 && !single) break;
  }
  const size_t after = begin_field(sink, directive, "", 0, count);
  while (count-- != 0) {
    char bytes[kLongestCharacter];
    write_literal(sink, bytes, write_utf8(bytes, take(text, wide)));
  }
  sink.repeat(' ', after);
  return true;
}

int print(Output output, const wchar_t* text, va_list arguments) {
  static constexpr Alphabet kWide = {write_literal, write_text};
  return output.fill(text, [&](Sink& sink, const char* bytes) {
    return format(sink, bytes, arguments, &kWide) >= 0;
  });
}

}  // namespace

int vfwprintf(FILE* stream, const wchar_t* text, va_list arguments) {
  const StreamGuard guard(stream);
  if (!make_wide(*stream) || (!stream->writable && !refuse(*stream))) return -1;
  return print(Output(stream), text, arguments);
}

int vwprintf(const wchar_t* text, va_list arguments) { return vfwprintf(stdout, text, arguments); }

int vswprintf(wchar_t* array, size_t room, const wchar_t* text, va_list arguments) {
  return room != 0 ? print(Output(array, room), text, arguments) : -1;
}

int wprintf(const wchar_t* text, ...) {
  va_list arguments;
  va_start(arguments, text);
  const int length = vwprintf(text, arguments);
  va_end(arguments);
  return length;
}

int fwprintf(FILE* stream, const wchar_t* text, ...) {
  va_list arguments;
  va_start(arguments, text);
  const int length = vfwprintf(stream, text, arguments);
  va_end(arguments);
  return length;
}

int swprintf(wchar_t* array, size_t room, const wchar_t* text, ...) {
  va_list arguments;
  va_start(arguments, text);
  const int length = vswprintf(array, room, text, arguments);
  va_end(arguments);
  return length;
}

size_t wcsftime(wchar_t* array, size_t room, const wchar_t* text, const tm* fields) {
  const long count = Output(array, room).fill(text, [&](Sink& sink, const char* bytes) {
    format_time(sink, bytes, *fields);
    return true;
  });
  return count < 0 ? 0 : count;
}
