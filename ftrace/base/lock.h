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

  // A thread that has not blocked signals only *borrows* the lock, because a handler may take that
  // thread away for good. The same thread can acquire() what it has borrowed.
  //
  // borrow() gives up and returns false after a second. acquire_unless_borrowed() does so only if
  // the holder is a borrower.
  bool borrow(uint32_t tid);
  bool acquire_unless_borrowed();
  // Acquires the lock if it is borrowed.
  bool take_from_borrower();
  // Releases the lock if the thread `tid` has borrowed it, and otherwise does nothing.
  void give_back(uint32_t tid);

 private:
  bool try_take(uint32_t held);
  bool take(uint32_t held);

  // The low bit says that someone is waiting. Above it is the holder's process_epoch(). A borrower
  // has only 8 bits of that, then its thread id, and the top bit.
  std::atomic<uint32_t> word_ = 0;
};

}  // namespace ftrace
