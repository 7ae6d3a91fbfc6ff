// The runtime does all of its rare work in a critical section: with signals blocked, on a stack of
// its own. So no signal handler finds its thread holding a lock, and a thread with little stack
// left is safe. A section takes no lock by itself, so several threads can be in one. A nested
// section is a part of the outer one.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/base/lock.h"
#include "ftrace/base/system.h"

namespace ftrace {

class CriticalSection {
 public:
  static constexpr size_t kStackBytes = 256 << 10;

  template <typename Work>
  static void run(Work work) {
    run([](void* closure) { (*static_cast<Work*>(closure))(); }, &work);
  }

  // For a thread that a debugger has borrowed. That thread, or one that is stopped, may hold a lock
  // that `work` needs. So `work` runs now only if every section is waiting for the reader of some
  // file that lies outside the `needed` memory. Otherwise the next section to end runs it.
  static void run_or_post(void (*work)(), uintptr_t needed, size_t needed_bytes);

  // The section whose stack holds this address, or null.
  static CriticalSection* at(uintptr_t stack_pointer);
  static CriticalSection& current();
  // Whether a seccomp filter has refused to block signals, so a handler may find itself inside a
  // section.
  static bool may_be_interrupted() { return has_failed_to_block_; }

  // The signals that some thread has blocked until its event is done.
  static inline constinit std::atomic<sys::SignalSet> postponed_signals = 0;
  // The signals that are pending only because the runtime blocks them.
  sys::SignalSet delayed_signals() const;
  // Discards the pending SIGPIPE or SIGXFSZ that a write which failed with `error` has raised.
  void retract_signal_of(long error) const;
  // Says which file's reader this section may be waiting for, or null once it no longer is.
  void set_awaited_file(const void* file) { awaited_file_ = file; }

 private:
  static void run(void (*work)(void*), void* argument);
  static CriticalSection& claim();

  static inline constinit std::atomic<bool> has_failed_to_block_ = false;

  std::atomic<char*> stack_ = nullptr;
  Lock in_use_;
  std::atomic<CriticalSection*> next_;  // They are never freed, and the list grows at its end.
  std::atomic<const void*> awaited_file_;
  sys::SignalSet programs_mask_ = 0;
  sys::SignalSet programs_write_signals_ = 0;  // Pending already when the section began.
};

}  // namespace ftrace
