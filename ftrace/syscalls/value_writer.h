// Writes a system call's values as text, in the layout of format/values.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/format/values.h"

namespace ftrace::syscalls {

class ValueWriter {
 public:
  static constexpr size_t kLongestPath = 4096;

  // `may_read` says whether the program's memory and descriptors are still as the call found them.
  // `room` has kLongestPath bytes, or is null for --strace. That shows no descriptor's file, cuts
  // strings sooner, and escapes all that is not ASCII.
  ValueWriter(bool may_read, char* room) : room_(room), may_read_(may_read) {}

  bool is_for_strace() const { return room_ == nullptr; }
  std::string_view values() const { return {values_, size_}; }

  // What is put between these two is one value. What does not fit is replaced by "...".
  void begin();
  void end(uint8_t slot);

  void put(char c);
  void put(const char* text);
  void decimal(long n);
  void unsigned_decimal(unsigned long n) { digits(n, 10); }
  void digits(unsigned long n, unsigned base);
  void hexadecimal(unsigned long n);
  void octal(unsigned long n);
  void pointer(uintptr_t address);
  // These show the program's memory in quotes with C's escapes, or its address if it is not there.
  void bytes(uintptr_t address, size_t size);
  void string(uintptr_t address, size_t most = SIZE_MAX);  // It may end at `most` with no NUL.
  // Shows in angle brackets what this descriptor stands for, if that can be told.
  void file_of(int fd);
  // The name of a value of the kind that a letter of format/system_call_table.h stands for, or else
  // the number.
  void named(char kind, int value);
  void error_name(int error);

  // Whether the program could read these few bytes. A bad pointer must stay an EFAULT.
  bool is_readable(uintptr_t address, size_t size = 1);

 private:
  void put(std::string_view text);
  void name(std::string_view text, bool is_quoted);
  void escaped(unsigned char c, bool keeps_utf8);
  void flags(char kind, int value, bool after_name);
  bool exact_name(char kind, int value);

  size_t size_ = 0;
  size_t head_ = 0;  // Where the present value's ValueHead goes.
  uintptr_t readable_page_ = 0;
  char* room_;
  bool may_read_;
  char values_[kMaxValuesBytes];
};

}  // namespace ftrace::syscalls
