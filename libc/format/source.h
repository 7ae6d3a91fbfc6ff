// Where scanf and wscanf read from: a stream or a string, with one character of look-ahead.
// peek gives EOF at the end, and advance may be called only after it has found a character.
#pragma once

#include <wctype.h>

#include "libc/base/ascii.h"
#include "libc/wide/stream.h"

namespace libc {

class ByteSource {
 public:
  using Char = char;
  LIBC_INLINE static int value_of(char c) { return static_cast<unsigned char>(c); }
  LIBC_INLINE static bool is_white(int c) { return is_space(c); }

  explicit ByteSource(FILE* stream) : stream_(stream) {}
  explicit ByteSource(const char* text) : text_(text) {}

  LIBC_INLINE int peek() const {
    if (stream_) return has_input(*stream_) ? value_of(*stream_->read_at) : EOF;
    return text_[count_] ? value_of(text_[count_]) : EOF;
  }

  LIBC_INLINE void advance() {
    if (stream_) stream_->read_at++;
    count_++;
  }

  LIBC_INLINE size_t count() const { return count_; }
  LIBC_INLINE void finish() {}

 private:
  FILE* stream_ = nullptr;
  const char* text_ = nullptr;
  size_t count_ = 0;
};

class WideSource {
 public:
  using Char = wchar_t;
  LIBC_INLINE static int value_of(wchar_t c) { return c; }
  LIBC_INLINE static bool is_white(int c) { return iswspace(c); }

  explicit WideSource(FILE* stream) : stream_(stream) {}
  explicit WideSource(const wchar_t* text) : text_(text) {}

  int peek() {
    if (!stream_) return text_[count_] ? text_[count_] : EOF;
    if (!has_next_) next_ = read_wide(*stream_);
    has_next_ = true;
    return next_;
  }

  LIBC_INLINE void advance() {
    has_next_ = false;
    count_++;
  }

  LIBC_INLINE size_t count() const { return count_; }

  // Gives back the character that was only looked at.
  LIBC_INLINE void finish() {
    if (has_next_) unread_wide(*stream_, next_);
  }

 private:
  FILE* stream_ = nullptr;
  const wchar_t* text_ = nullptr;
  size_t count_ = 0;
  wint_t next_ = 0;
  bool has_next_ = false;
};

}  // namespace libc
