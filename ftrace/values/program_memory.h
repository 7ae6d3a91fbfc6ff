// Reads the traced program's memory at any address, without a fault and without waiting.
//
// The kernel copies it, and only from pages that are in memory, so no userfaultfd or device hears
// of the read. That takes two system calls. They are made only once for a page that stays mapped:
// one of the thread's stack, of a module or of glibc's heaps. The host tells us before the program
// protects or drops such a page. Should the program do so unseen, the fault's handler ends the
// read.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/abi/value_plan.h"
#include "ftrace/program/module.h"

namespace ftrace::values {

// A module as one trace has found it.
struct KnownModule {
  // Whether it is still loaded in the same place, and has this address.
  bool holds(uintptr_t address) const {
    return address - start < bytes && module->is_linked && module->image.bias() == bias;
  }

  const Module* module;
  uintptr_t bias;
  uintptr_t start;
  size_t bytes;
  const value_plan::Header* plan;  // It may be null.
  const KnownModule* next;
};

// One trace's threads share it. It must start as zeros.
class ProgramMemory {
 public:
  static constexpr long kUnreadable = -1;

  // What one thread knows at a sled.
  struct Reader {
    uint32_t tid;
    uintptr_t stack_start;  // Its stack is in use from here to the end.
    uintptr_t stack_end;
  };

  // The program is about to protect these pages or to drop them, so from now on the kernel reads
  // them.
  static void distrust(uintptr_t start, size_t bytes);
  static inline constinit std::atomic<bool> has_userfaultfd = false;

  // Only one thread at a time may add a module, which must be filled in but for its place.
  void add(KnownModule& known);
  const KnownModule* module_at(uintptr_t address) const;

  // Copies `size` bytes, or with `is_string` those before a NUL if that comes sooner. Returns how
  // many. If the memory ends first, it returns kUnreadable minus how many.
  long read(const Reader& reader, uintptr_t address, char* out, size_t size, bool is_string);

 private:
  static constexpr size_t kPages = 1024;

  // Added to a page in `read_pages_`, it says that the page is in a heap of glibc's for threads.
  static constexpr uintptr_t kInArena = 1;

  bool stays_mapped(const Reader& reader, uintptr_t address) const;
  bool uses_kernel() const;
  bool copy_by_kernel(const Reader& reader, uintptr_t address, void* out, size_t size) const;
  bool is_in_arena(const Reader& reader, uintptr_t address) const;

  std::atomic<const KnownModule*> modules_;
  uintptr_t heap_start_;
  bool has_no_filter_;  // At the start, no seccomp filter could punish an unusual system call.
  std::atomic<uintptr_t> read_pages_[kPages];
};

}  // namespace ftrace::values
