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

  // For a thread that has not blocked signals, and so may never come back from a handler. The
  // next comer takes the lock away from it: at once in that same thread, and in another after a
  // second.
  void borrow(uint32_t tid);
  // It does nothing unless that thread is the borrower.
  void give_back(uint32_t tid);

 private:
  bool try_take(uint32_t held);
  void take(uint32_t held);

  // The low bit says that someone is waiting. Above it is the holder's process_epoch(). A borrower
  // has only 8 bits of that, then its thread id, and the top bit.
  std::atomic<uint32_t> word_ = 0;
};

}  // namespace ftrace
