// The state that must not survive fork. The kernel zeroes this page in every child, however the
// child was made. That closes the fast paths, frees the locks and tells the runtime of the fork.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ftrace/arch/cpu.h"

namespace ftrace {

struct alignas(arch::kPageBytes) ProcessPage {
  static constexpr size_t kFastKeys = 31;

  // A fast path runs only for a thread whose key equals that path's word here. The word is the
  // generation while the path is open, and otherwise zero.
  std::atomic<uint64_t> fast_keys[kFastKeys];
  // This changes whenever threads must look at the sessions again. It is zero until the first
  // session begins, and in a forked child until the runtime has followed the fork.
  std::atomic<uint64_t> generation;
  std::atomic<uint32_t> epoch;
  long wipe_error;  // Why the kernel will not wipe this page, or 0.
};

[[gnu::visibility("hidden")]] inline constinit ProcessPage process_page = {};

// A small number, never 0, that differs from that of every ancestor that the process was forked
// from. The first call asks the kernel to wipe the page.
uint32_t process_epoch();

}  // namespace ftrace
