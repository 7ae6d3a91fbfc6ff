// The one seam between the runtime and the libc that it runs under. ftrace/host/ fills it in.
#pragma once

#include <elf.h>

#include <cstdint>

namespace ftrace {

struct Host {
  int* (*errno_location)();
  // Arranges for thread_ends() to run on the calling thread when that ends. It may be null. It runs
  // in a critical section, with the vector registers saved, and must take no lock of the libc's.
  void (*watch_thread)(void*);
  // Called while tracing, after a library has been added. May be null.
  void (*library_added)();
  const Elf64_Ehdr* vdso;
  uintptr_t main_stack_top;  // a word that never changes
  bool has_strace;
  // glibc's abort(), which restores SIGABRT's default by no function that we interpose on. Else 0.
  uintptr_t abort;
  // The runtime came with a library, so more of them may come.
  bool is_foreign;
};

inline constinit Host host = {};

}  // namespace ftrace
