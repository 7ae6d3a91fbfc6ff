// Where formatted text goes: an array, and optionally a callback that drains it whenever it is
// full.
#pragma once

#include <stddef.h>

#include "libc/x86_64/syscall.h"

namespace libc {

class Sink {
 public:
  // Returns whether it took everything.
  using Drain = bool (*)(void* context, const char* data, size_t size);

  // With no drain, what does not fit is only counted.
  LIBC_INLINE Sink(char* array, size_t size, Drain drain = nullptr, void* context = nullptr)
      : start_(array), at_(array), room_(size), drain_(drain), context_(context) {}

  void write(const char* data, size_t size);
  void repeat(char c, size_t count);

  LIBC_INLINE void put(char c) {
    if (room_ == 0) return repeat(c, 1);
    *at_++ = c;
    room_--;
    count_++;
  }

  // Returns false if the drain has ever failed.
  bool flush();

  // Takes bytes off the count. wprintf uses it for UTF-8's continuation bytes, to count characters.
  LIBC_INLINE void discount(size_t size) { count_ -= size; }
  LIBC_INLINE size_t count() const { return count_; }
  LIBC_INLINE char* end() const { return at_; }

 private:
  char* start_;
  char* at_;
  size_t room_;
  size_t count_ = 0;
  Drain drain_;
  void* context_;
};

}  // namespace libc
