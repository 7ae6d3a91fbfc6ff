// Writes to a module's code, and puts new code near it. Nothing stays writable afterwards.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/program/image.h"

namespace ftrace {

// A part of an image's code, by default all of it.
struct CodeRange {
  uintptr_t start = 0;
  uintptr_t end = UINTPTR_MAX;
};

// While it lives, the image's code can be changed: through mprotect, or where a policy refuses
// that, through /proc/self/mem.
class CodeWriter {
 public:
  explicit CodeWriter(const Image& image, CodeRange range = {});
  // Whether mprotect has never been refused. Opening the file would take a descriptor that a thread
  // of the program may be about to use.
  static bool needs_no_file();
  CodeWriter(const CodeWriter&) = delete;
  CodeWriter& operator=(const CodeWriter&) = delete;
  ~CodeWriter();

  // 0, or why a write has failed or would.
  long error() const { return error_; }

  // Most pages between these places are about to be written. This is only a hint, which saves page
  // faults.
  void expect_writes(uintptr_t from, uintptr_t to) const;

  // Whether plain stores change the code now.
  bool is_writable() const { return error_ == 0 && memory_fd_ < 0; }

  // A write of one or two bytes is a single store.
  void write(uintptr_t address, std::string_view bytes);

 private:
  long protect(int extra) const;

  const Image& image_;
  const CodeRange range_;
  int memory_fd_ = -1;
  long error_ = 0;
};

// Stores a pointer in the image's data, which the loader may have made read-only.
void write_slot(const Image& image, uintptr_t slot, uintptr_t target);

// Returns once no other thread can still run instructions that it fetched before the call, or
// has stores from before it that we cannot see. False if that could not be brought about.
bool serialise_all_cores();

// Reserves `bytes` that all of [low, high) reaches with 32 bits. Returns 0 if there is no such
// place.
uintptr_t reserve_code_near(uintptr_t low, uintptr_t high, size_t bytes);

// For code that has been written at the start of a reserved range. Returns 0 or the error.
long make_executable(std::string_view code);

// Whether the program has made any page of that code writable. A CodeWriter would leave such a page
// read-only. It is also true where the kernel cannot be asked.
bool may_be_writable(const Image& image, CodeRange range = {});

}  // namespace ftrace
