// Whether the runtime may read a page that could fault. It may only if its own handler would get
// the signal, because the kernel kills a thread that blocks or ignores it.
//
// The host tells of the program's system calls, and the runtime's handlers of theirs. The kernel is
// asked for a thread's mask whenever that might have changed.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

#include "ftrace/base/system.h"

namespace ftrace::values {

class FaultWatch {
 public:
  static constexpr sys::SignalSet kSignals = sys::signal_bit(SIGSEGV) | sys::signal_bit(SIGBUS);

  // The program is about to make this system call. It is safe to call at any time.
  static void hear(long number);
  // From now on, a thread's mask may change at any time.
  static void doubt_masks() {
    if (!has_doubt_) has_doubt_ = true;
  }
  // Says whether the kernel has a handler of the runtime's for this signal.
  static void note_handler(int signal, bool is_ours);

  // It changes whenever the program maps, unmaps, protects or drops pages.
  static uint32_t page_changes() { return page_changes_.load(std::memory_order_relaxed); }
  static bool has_userfaultfd() { return has_userfaultfd_; }

  // One thread's view. It lasts as long as the thread's trace.
  class Thread {
   public:
    // What the kernel has said holds until the program runs again.
    void begin_event() { is_fresh_ = false; }
    // With `must_ask`, it does not rely on having heard of every change of the mask.
    bool catches_faults(bool must_ask) {
      if (handled_ != kSignals) return false;
      if (!is_fresh_ && (must_ask || has_doubt_ || !is_open_)) ask();
      return is_open_;
    }

   private:
    void ask();

    bool is_open_ = false;  // The mask has neither signal.
    bool is_fresh_ = false;
  };

 private:
  static constexpr uint32_t kBypassed = 1;  // In `handled_`, it stays for good.

  static inline constinit std::atomic<uint32_t> page_changes_ = 0;
  static inline constinit std::atomic<uint32_t> handled_ = 0;  // Those of kSignals that are ours.
  static inline constinit std::atomic<bool> has_doubt_ = false;
  static inline constinit std::atomic<bool> has_userfaultfd_ = false;
};

}  // namespace ftrace::values
