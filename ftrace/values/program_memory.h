// Reads the traced program's memory at any address, without a fault and without waiting.
//
// The kernel copies it, and only from pages that are in memory, so no userfaultfd or device hears
// of the read. For some milliseconds after that, a page that stays mapped is read directly: one of
// the thread's stack, of a module or of glibc's heaps. The program may protect even that at any
// time, and change its mask and its handlers unseen. So each event first asks the kernel whether a
// fault would reach the runtime's handler. A recent answer serves for a module's constants, and
// for a page that has just been found readable in a process with one thread.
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

  // What one thread last found out about SIGSEGV.
  struct FaultCover {
    uint64_t asked_at = 0;
    bool is_caught = false;
  };

  // What one thread knows at a sled.
  struct Reader {
    // Whether a fault that raises this signal would reach the runtime's handler.
    bool catches(int signal);
    bool has_caught_lately();
    // Whether a page that stays mapped can be read directly with no harm.
    bool may_read(uintptr_t page);

    FaultCover& cover;
    uint64_t (*read_clock)();  // Null if there is no clock.
    uint32_t tid;
    uintptr_t stack_start;  // Its stack is in use from here to the end.
    uintptr_t stack_end;    // 0 if it is not known.
    uint64_t ticks = 0;     // A reading with no system call since, or 0.
    uintptr_t readable_page = 0;
    uint16_t asked = 0;  // A bit for each signal that the kernel has been asked about.
    uint16_t caught = 0;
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

  // One of these is added to a page's key. An arena is one of glibc's heaps for threads.
  enum PageKind : uintptr_t { kOther, kInArena, kConstant };

  bool is_constant(uintptr_t address) const;
  bool stays_mapped(const Reader& reader, uintptr_t address) const;
  bool is_in_arena(Reader reader, uintptr_t address);
  PageKind kind_of(const Reader& reader, uintptr_t address);
  bool make_readable(Reader& reader, const char*& from, char* out, size_t size);
  bool has_filter();
  bool copy_safely(Reader& reader, uintptr_t address, void* out, size_t size);

  std::atomic<const KnownModule*> modules_;
  uintptr_t heap_start_;
  std::atomic<bool> has_filter_;
  // The pages that the kernel has read, each by a key that holds only for a short time.
  std::atomic<uintptr_t> read_pages_[kPages];
};

}  // namespace ftrace::values
