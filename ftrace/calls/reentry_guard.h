// Keeps a signal handler's events out of the event that the handler has interrupted. A thread holds
// its guard during each event. An event that finds the guard held is deferred, and the holder
// replays it afterwards. If the handler jumps out instead, the next event takes the guard over.
//
// The guard also holds the thread's key to the fast paths (see ProcessPage).
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/base/process_page.h"
#include "ftrace/base/signal_order.h"
#include "ftrace/calls/deferred_events.h"
#include "ftrace/calls/event.h"

namespace ftrace {

class ReentryGuard {
 public:
  static constexpr uint64_t kNoKey = ProcessPage::kNever;

  // For a new thread. It drops the events that the last one left.
  void reset();

  // Another thread may ask this too.
  bool is_held() const { return holder_ != 0; }
  void hold(uintptr_t stack_pointer) { store_in_order(holder_, stack_pointer); }
  // Returns nonzero if deferred events are waiting.
  size_t release() {
    store_in_order(holder_, 0);
    return deferred_.bytes_used();
  }

  // Holds the guard if it is free and the key fits. The key is compared last: a thread that changes
  // the keys and then sees the guard free knows that this thread's next event will miss the key.
  bool try_hold(uintptr_t stack_pointer, const std::atomic<uint64_t>& path_key) {
    if (is_held()) [[unlikely]]
      return false;
    hold(stack_pointer);
    if (key_ == path_key.load(std::memory_order_relaxed)) [[likely]]
      return true;
    release();
    return false;
  }
  void set_key(uint64_t key) { store_in_order(key_, key); }

  // Call it while the guard is held. True if the event is from a signal handler that will return to
  // the holder. False if a handler has jumped out and abandoned the holder.
  bool is_nested(const Position& at) const;
  // Queues the event, and takes the key away so that no later event overtakes it. False if the
  // queue is full.
  bool defer(const Event& event);
  DeferredEvents& deferred() { return deferred_; }

  // The user's ftrace_handler runs with the guard held. What it calls is not traced, but a signal
  // handler that interrupts it is.
  void set_in_user_handler(bool is_in) {
    signal_in_user_handler_ = 0;
    store_in_order(is_in_user_handler_, is_in);
  }
  bool is_by_user_handler(const Event& event);

  // The LogWriter that is in a quick write, with no signal blocked, or null.
  void* quick_writer = nullptr;

 private:
  friend struct TunedLayout;

  volatile uintptr_t holder_ = 0;  // The stack pointer of the event that holds it, or 0.
  uint64_t key_ = kNoKey;
  DeferredEvents deferred_ = {};
  bool is_in_user_handler_ = false;
  uintptr_t signal_in_user_handler_ = 0;  // The stack pointer of that signal handler, or 0.
};

}  // namespace ftrace
