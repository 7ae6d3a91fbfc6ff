// Reads the traced program's memory at any address, without a fault and without waiting.
//
// The kernel copies it, and only from pages that are in memory, so no userfaultfd or device hears
// of the read. For some milliseconds after that, the page is read directly, with two safeguards:
//
//   - The kernel has just said that the page is readable. A module's constants need no such word.
//   - It has said within the last 100 us that a fault in this thread would reach the runtime.
//
// The program may change its pages, its mask and its handlers by means that the runtime cannot see,
// so neither answer is kept for longer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/abi/value_plan.h"
#include "ftrace/program/module.h"

namespace ftrace::values {

// A module, with the place at which one trace found it loaded.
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

  // What one thread last found out about its faults.
  struct FaultCover {
    uint64_t asked_at = 0;
    bool is_caught = false;
  };

  // What one thread knows at a sled.
  struct Reader {
    // Whether a fault would reach the runtime's handler.
    bool is_covered();

    FaultCover& cover;
    uint64_t (*read_clock)();  // Null if there is no clock.
    uint32_t tid;
    uintptr_t stack_start;  // Its stack is in use from here to the end.
    uintptr_t stack_end;    // 0 if it is not known.
    uint64_t ticks = 0;     // A reading with no system call since, or 0.
    uintptr_t readable_page = 0;
    // It has not read a page that the program itself might have been able to.
    bool has_skipped_page = false;
  };

  static inline constinit std::atomic<bool> has_userfaultfd = false;
  // Whether a signal's handler would end a read that has faulted.
  using HandlerTest = bool(uintptr_t handler);
  static inline constinit HandlerTest* is_rescuing_handler = nullptr;

  // Only one thread at a time may add a module, which must be filled in but for its place.
  void add(KnownModule& known);
  const KnownModule* module_at(uintptr_t address) const;

  // Copies `size` bytes, or with `is_string` those before a NUL if that comes sooner. Returns how
  // many. If the memory ends first, it returns kUnreadable minus how many.
  long read(Reader& reader, uintptr_t address, char* out, size_t size, bool is_string);

 private:
  static constexpr size_t kPages = 2048;

  // Added to a page's key, it says that the page holds a module's constants.
  static constexpr uintptr_t kConstant = 1;

  bool is_constant(uintptr_t address) const;
  bool make_readable(Reader& reader, const char*& from, char* out, size_t size);
  bool has_filter();
  bool copy_safely(Reader& reader, uintptr_t address, void* out, size_t size);

  std::atomic<const KnownModule*> modules_;
  std::atomic<bool> has_filter_;
  // The pages that the kernel has read, each by a key that holds only for a short time.
  std::atomic<uintptr_t> read_pages_[kPages];
};

}  // namespace ftrace::values
