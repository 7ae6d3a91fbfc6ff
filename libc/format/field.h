// The input of one of scanf's conversions, and the text that it keeps.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libc/base/ascii.h"

namespace libc {

// A growing string of bytes. A short one needs no allocation.
class Text {
 public:
  Text() = default;
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() {
    if (data_ != first_) free(data_);
  }

  LIBC_INLINE void add(char c) {
    if (size_ + 1 == capacity_ && !grow()) return;
    data_[size_++] = c;
  }

  const char* terminated() {
    data_[size_] = '\0';
    return data_;
  }

  size_t size() const { return size_; }
  bool is_whole() const { return whole_; }

 private:
  bool grow() {
    auto* grown = static_cast<char*>(realloc(data_ == first_ ? nullptr : data_, 2 * capacity_));
    if (!grown) return whole_ = false;
    if (data_ == first_) memcpy(grown, first_, size_);
    data_ = grown;
    capacity_ *= 2;
    return true;
  }

  char first_[128];
  char* data_ = first_;
  size_t size_ = 0;
  size_t capacity_ = sizeof first_;
  bool whole_ = true;
};

// The input of one conversion, up to its width.
template <class Source>
class Field {
 public:
  Field(Source& source, size_t width) : source_(source), left_(width ? width : SIZE_MAX) {}

  LIBC_INLINE Source& source() const { return source_; }
  LIBC_INLINE int peek() const { return left_ ? source_.peek() : EOF; }

  LIBC_INLINE void skip() {
    source_.advance();
    left_--;
  }

  // Each of these consumes the input that it matches, ignoring case, and appends it to `text`.
  bool accept(char c) { return accept_if(to_lower(peek()) == c); }
  bool accept_sign() { return accept('+') || accept('-'); }

  bool accept_digits(int base) {
    bool any = false;
    while (accept_if(digit_value(peek()) < base)) any = true;
    return any;
  }

  bool accept_word(const char* word) {
    while (*word && accept(*word)) word++;
    return *word == '\0';
  }

  Text text;

 private:
  LIBC_INLINE bool accept_if(bool matches) {
    if (!matches) return false;
    text.add(peek());
    skip();
    return true;
  }

  Source& source_;
  size_t left_;
};

}  // namespace libc
