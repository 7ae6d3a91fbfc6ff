// The dynamic loader's list of modules, read as a debugger reads it: with no lock of the loader's,
// because the calling thread may have been stopped anywhere. Only the holder of the Controller may
// use it.
#pragma once

#include <elf.h>
#include <link.h>

#include <cstdint>
#include <optional>

#include "ftrace/program/image.h"

namespace ftrace::plans {

enum class LoaderState : uint8_t { kSettled, kAdding, kRemoving };

// The list may be read only while it is settled. This needs no lock.
LoaderState loader_state();

struct LoadedModule {
  const Elf64_Ehdr* header;  // Null if it cannot be found.
  const char* name;
  const link_map* map;
  bool is_executable;
  bool is_loader;
};

// Goes through the modules of every link namespace.
class LoadedModules {
 public:
  LoadedModules();
  // It is valid until the next call, and null at the end.
  const LoadedModule* next();

 private:
  const r_debug* space_;
  const link_map* map_;
  LoadedModule module_ = {};
};

// These three may be asked at any time.
LoadedModule loaded_executable();
std::optional<LoadedModule> loaded_libc();
const Elf64_Ehdr* loader_header();

// From now on the loader calls `observer` before and after each change to its list, with its lock
// held. False if that cannot be arranged.
bool watch_loader(void (*observer)());
void stop_watching_loader();
// Whether watching the loader changes any of these bytes.
bool is_watched_code(uintptr_t address, size_t bytes);

bool is_libc(const Image& image);

// Where libftrace.so was loaded from, or null.
const char* path_of_runtime_library();

}  // namespace ftrace::plans
