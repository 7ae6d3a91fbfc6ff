// How an instrumented library reaches the process's one runtime, which may be of another release.
// These layouts only grow at their ends.
#pragma once

#include <elf.h>

#include <cstdint>

#include "ftrace/abi/sled_table.h"
#include "ftrace/include/ftrace.h"

namespace ftrace {

// A record of clang's section xray_instr_map.
struct XrayRecord {
  enum Kind : uint8_t { kEntry = 0, kReturn = 1, kTail = 2, kEntryWithArguments = 3 };
  static constexpr uint8_t kVersion = 2;

  int64_t sled;  // each from its own field
  int64_t function;
  Kind kind;
  uint8_t always_instrument;
  uint8_t version;
  uint8_t padding[13];
};

// A record of the section ftrace_marks, which FTRACE_MARK writes.
struct MarkRecord {
  int32_t sled;    // each from its own field
  int32_t target;  // where the sled jumps while tracing is on
};

template <typename Record>
struct Table {
  const Record* begin() const { return first; }
  const Record* end() const { return last; }
  size_t size() const { return last - first; }

  const Record* first;
  const Record* last;
};

// What an executable or library says about itself. It lives in that module's own memory.
struct ModuleLink {
  uint32_t bytes;  // of this structure
  uint32_t is_executable;
  const Elf64_Ehdr* header;
  const char* name;  // the path that the loader was given
  Table<SledRecord> sleds;
  Table<XrayRecord> xray;
  Table<MarkRecord> marks;
  // The next two fields belong to the runtime.
  ModuleLink* next;
  struct Module* module;
  // Nonzero if dlmopen has loaded the module into a link namespace of its own.
  uint64_t has_own_libc;
};

// The name under which libftrace.so exports `const Services* ()`, which starts its runtime.
inline constexpr char kLoadRuntime[] = "ftrace_load_runtime";

struct Services {
  uint64_t bytes;  // of this structure
  // The loader's lock keeps these two from running at once.
  void (*add_module)(ModuleLink* link);
  void (*remove_module)(ModuleLink* link);
  // Behind <ftrace.h>.
  int (*configure)(const char* flags);
  int (*start)();
  int (*stop)();
  int (*snapshot)(const char* path);
  int (*set_handler)(ftrace_handler handler, void* context);
  void (*mark)(const char* name, unsigned kinds, const uint64_t* values, uintptr_t stack_pointer);
  // For __cxa_atexit in a second libc, whose exit() runs no handler of the first.
  void (*at_exit)(void* unused, int status);
};

}  // namespace ftrace
