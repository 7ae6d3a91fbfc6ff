// Writes a system call's values as text, in the layout of format/values.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/format/values.h"

namespace ftrace::syscalls {

class ValueWriter {
 public:
  // `may_read` says whether the program's memory and descriptors are still as the call found them.
  // --strace shows no descriptor's file, and escapes all that is not ASCII.
  ValueWriter(bool may_read, bool is_for_strace)
      : may_read_(may_read), is_for_strace_(is_for_strace) {}

  bool is_for_strace() const { return is_for_strace_; }
  std::string_view values() const { return {values_, size_}; }

  // What is put between these two is one value. What does not fit is replaced by "...".
  void begin();
  void end(uint8_t slot);

  void put(char c);
  void put(const char* text);
  void decimal(long n);
  void unsigned_decimal(unsigned long n) { digits(n, 10); }
  void hexadecimal(unsigned long n);
  void octal(unsigned long n);
  void pointer(uintptr_t address);
  // These show the program's memory in quotes with C's escapes, or its address if it is not there.
  void bytes(uintptr_t address, size_t size);
  void string(uintptr_t address);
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
  void digits(unsigned long n, unsigned base);
  void escaped(unsigned char c, bool keeps_utf8);
  void flags(char kind, int value, bool after_name);
  bool exact_name(char kind, int value);

  size_t size_ = 0;
  size_t head_ = 0;  // Where the present value's ValueHead goes.
  uintptr_t readable_page_ = 0;
  bool may_read_;
  bool is_for_strace_;
  char values_[kMaxValuesBytes];
};

}  // namespace ftrace::syscalls
