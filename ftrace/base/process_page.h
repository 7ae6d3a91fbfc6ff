// The state that must not survive fork. The kernel zeroes these pages in every child, however the
// child was made. That closes the fast paths, frees the locks and tells the runtime of the fork.
//
// They have to be anonymous memory, so a memory tester may overwrite them for a while. They hold
// only copies, and a wrong one merely sends events to the generic path.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ftrace/arch/cpu.h"

namespace ftrace {

struct alignas(arch::kPageBytes) ProcessPage {
  static constexpr size_t kFastKeys = 31;
  // No generation, and no pattern that a tester is likely to write, has this value.
  static constexpr uint64_t kNever = -uint64_t{0x2f7c'91d3};

  // A fast path runs only for a thread whose key equals that path's word here. The word is the
  // generation while the path is open, and otherwise zero.
  std::atomic<uint64_t> fast_keys[kFastKeys];
  // This changes whenever threads must look at the sessions again. It is zero until the first
  // session begins, and in a forked child until the runtime has followed the fork.
  std::atomic<uint64_t> generation;
  std::atomic<uint32_t> epoch;

  // The gap is not wiped, so the second copy lies in another mapping. A tester takes one mapping at
  // a time, and only a fork clears both.
  alignas(arch::kPageBytes) char gap[arch::kPageBytes];
  alignas(arch::kPageBytes) std::atomic<uint32_t> second_epoch;
};

[[gnu::visibility("hidden")]] extern ProcessPage process_page;

// Some emulators and sandboxes wipe nothing. Then the fast paths stay closed, and every event must
// call process_epoch(), which asks for the process id.
[[gnu::visibility("hidden")]] inline constinit bool must_look_for_forks = false;
// True from a thread's call of vfork until that returns. Meanwhile a new process id is not a sign
// of a fork.
[[gnu::visibility("hidden"), gnu::tls_model("initial-exec")]]  //
inline constinit thread_local bool is_in_vfork = false;

// A small number, never 0, that differs from that of every ancestor that the process was forked
// from. The first call asks the kernel to wipe the pages.
uint32_t process_epoch();

// A value that is 0 again in a forked child, which lacks the threads that would have set it back.
template <typename T>
class UnforkedValue {
 public:
  std::atomic<T>& get() {
    const uint32_t now = process_epoch();
    if (const uint32_t before = epoch_.exchange(now); before != now && before != 0) value_ = 0;
    return value_;
  }
  // A handler may have forked since the count went up. The child's then stays at 0.
  void count_down() {
    std::atomic<T>& count = get();
    for (T now = count; now != 0 && !count.compare_exchange_weak(now, now - 1);) continue;
  }
  // A quicker test, which may see the value that a parent had.
  bool may_be(T value) const { return value_ == value; }

 private:
  std::atomic<uint32_t> epoch_ = 0;
  std::atomic<T> value_ = 0;
};

}  // namespace ftrace
