// The one seam between the runtime and the libc that it runs under. ftrace/host/ fills it in.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ftrace {

struct Host {
  static constexpr size_t kLongestCommand = 32 << 10;

  int* (*errno_location)();
  // Arranges for thread_ends() to run on the calling thread when that ends. It may be null. It runs
  // in a critical section, with the vector registers saved, and must take no lock of the libc's.
  void (*watch_thread)(void*);
  // Called while tracing, after a library has been added. May be null.
  void (*library_added)();
  // Called before a module is first patched, in a critical section. It must not call the libc, and
  // may be null.
  void (*library_read)(const Elf64_Ehdr* header, bool has_own_libc);
  const Elf64_Ehdr* vdso;
  uintptr_t main_stack_top;  // a word that never changes
  // The arguments that the program was started with, each ended by a NUL. It is empty if the
  // runtime was loaded after start-up.
  std::string_view command;
  void* const* heap_end;  // Where the libc keeps the end of the main heap, or null.
  // Where the libc says that the process has never had a second thread, or null.
  const char* is_single_threaded;
  bool has_strace;
  // True if the libc notifies the runtime whenever the program closes or replaces a descriptor.
  bool tells_of_descriptors;
  // glibc's abort(), which restores SIGABRT's default by no function that we interpose on. Else 0.
  uintptr_t abort;
  // Where SIGABRT does not end the process, abort() goes on to a fault that no handler can see.
  bool abort_blocks_signals;
  // Where the first function of a fiber from glibc's makecontext() returns to, or 0.
  uintptr_t context_start;
  // True if a library or `ftrace run` has brought the runtime in, so more libraries may follow.
  bool is_foreign;
  // The path of the `ftrace` tool if the process is under `ftrace run`, and otherwise null.
  const char* run_tool;
  // The executable has no sleds, and a trace that names no modules follows it through a plan.
  bool traces_executable;
  // Takes the BlockedCall of Command::kShowSystemCall. It is null where there are no plans.
  void (*show_blocked_call)(const void* call);
  // Tells an attached tool of an exec. It is null in the same hosts.
  void (*announce_exec)();
  // The runtime was mapped by the tool, so the loader does not know of it.
  bool is_unlisted;
  // As in_own_function(). It needs no lock, and is null where the runtime applies no plans.
  uintptr_t (*original_address)(uintptr_t address);
  // The address of the Errand, or 0 in a set-uid program.
  uintptr_t errand;
  // The stubs that a plan's sleds call around a system call, or 0.
  uintptr_t before_system_call;
  uintptr_t after_system_call;
};

inline constinit Host host = {};

// An address in a plan's trampoline stands for one in its function. If it is a sled's return
// address, the function's unwind tables hold for it. Any other address stands for itself.
inline uintptr_t in_own_function(uintptr_t address) {
  return host.original_address != nullptr ? host.original_address(address) : address;
}

}  // namespace ftrace
