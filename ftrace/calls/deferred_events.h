// The events of signal handlers that have interrupted the tracer. They wait here until the event
// that was interrupted is done. Only one thread uses it, but a handler may cut in anywhere.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "ftrace/calls/event.h"

namespace ftrace {

class DeferredEvents {
 public:
  static constexpr size_t kBytes = 256 << 20;  // of address space

  // It is always even, so a fast path that returns it is never taken for kDeclined.
  size_t bytes_used() const { return end_.load(std::memory_order_relaxed); }
  bool empty() const { return bytes_used() == 0; }

  bool has_events() const { return bytes_used() > kFlag; }
  // Makes it count as not empty until the next pop(), so that the holder takes the generic path.
  void raise_flag() { end_ |= kFlag; }
  // Discards the events that are queued so far.
  void skip_all() { next_ = end_ & ~kFlag; }

  // False if there is no room.
  bool push(const Event& event);
  // The payload is valid until the next pop().
  std::optional<Event> pop();

 private:
  friend struct TunedLayout;

  static constexpr size_t kFlag = 2;

  struct Record {
    Event event;
    std::atomic<bool> is_whole;
  };

  bool map();

  std::atomic<size_t> end_ = 0;
  size_t next_ = 0;
  std::atomic<char*> memory_ = nullptr;
  size_t capacity_ = 0;
};

}  // namespace ftrace
