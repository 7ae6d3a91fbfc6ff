// Reads the traced program's memory at any address, without a fault and without waiting.
//
// The kernel copies it, and only from pages that are in memory, so no userfaultfd or device hears
// of the read. Such a page is then read directly, until the program changes any of its mappings. It
// may do so unseen, so a direct read also needs a thread in which the fault's handler would end it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/abi/value_plan.h"
#include "ftrace/program/module.h"
#include "ftrace/values/fault_watch.h"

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
    bool catches_faults(bool must_ask) const {
      return faults != nullptr && faults->catches_faults(must_ask);
    }

    uint32_t tid;
    uintptr_t stack_start;       // Its stack is in use from here to the end.
    uintptr_t stack_end;         // 0 if it is not known.
    FaultWatch::Thread* faults;  // Null in a child of vfork, whose handlers are its own.
    // It has left a page alone that the program itself might have been able to read.
    bool has_spared_page = false;
  };

  // Only one thread at a time may add a module, which must be filled in but for its place.
  void add(KnownModule& known);
  const KnownModule* module_at(uintptr_t address) const;

  // Copies `size` bytes, or with `is_string` those before a NUL if that comes sooner. Returns how
  // many. If the memory ends first, it returns kUnreadable minus how many.
  long read(Reader& reader, uintptr_t address, char* out, size_t size, bool is_string);

 private:
  static constexpr size_t kPages = 2048;

  // An entry of `read_pages_` has the page's number, then the low bits of the count of changes, and
  // then this. It says that the page is in a heap of glibc's for threads.
  static constexpr uintptr_t kInArena = 1;
  static constexpr int kCountBits = 19;
  static constexpr int kAddressBits = 56;

  bool stays_mapped(const Reader& reader, uintptr_t address) const;
  bool has_filter();
  bool copy_safely(Reader& reader, uintptr_t address, void* out, size_t size, bool is_known);
  bool is_in_arena(Reader reader, uintptr_t address);

  std::atomic<const KnownModule*> modules_;
  uintptr_t heap_start_;
  std::atomic<bool> has_filter_;
  std::atomic<uintptr_t> read_pages_[kPages];
};

}  // namespace ftrace::values
