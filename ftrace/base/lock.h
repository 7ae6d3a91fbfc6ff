// A lock between threads, which is free again in a forked child whoever held it in the parent.
#pragma once

#include <atomic>
#include <cstdint>

namespace ftrace {

class Lock {
 public:
  // Holds the lock while it lives. Make one only inside a CriticalSection, so that no signal
  // handler can find its own thread holding the lock.
  class Held {
   public:
    explicit Held(Lock& lock) : lock_(lock) { lock.acquire(); }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { lock_.release(); }

   private:
    Lock& lock_;
  };

  bool is_held() const;
  bool try_acquire();
  void acquire();
  void release();

 private:
  // The holder's process_epoch(), shifted left by one. The low bit says that someone is waiting.
  std::atomic<uint32_t> word_ = 0;
};

}  // namespace ftrace
