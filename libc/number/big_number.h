// An unsigned integer of any size, in storage that the caller has made large enough.
#pragma once

#include "libc/base/numbers.h"

namespace libc {

// The largest power of ten in a word.
constexpr int kWordDigits = 19;
constexpr uint64_t kWordPowerOfTen = 10'000'000'000'000'000'000UL;

class BigNumber {
 public:
  LIBC_INLINE static constexpr size_t bytes_for(size_t bits) {
    return (bits / 64 + 3) * sizeof(uint64_t);
  }

  LIBC_INLINE BigNumber(void* storage, Uint128 value)
      : words_(static_cast<uint64_t*>(storage)), size_(value >> 64 ? 2 : value != 0) {
    words_[0] = value;
    words_[1] = value >> 64;
  }

  LIBC_INLINE bool is_zero() const { return size_ == 0; }
  LIBC_INLINE int bits() const {
    return size_ ? (size_ - 1) * 64 + bit_width(words_[size_ - 1]) : 0;
  }

  void multiply_add(uint64_t factor, uint64_t addend);
  // Returns the remainder.
  uint64_t divide(uint64_t divisor);
  void shift_left(int bits);
  // Does nothing, and returns false, if `other` is larger.
  bool subtract_if_possible(const BigNumber& other);
  // Removes word number `index`, which must be the highest or past it, and returns it.
  uint64_t take_word(int index);

 private:
  void trim();

  uint64_t* words_;  // the lowest first
  int size_;
};

}  // namespace libc
