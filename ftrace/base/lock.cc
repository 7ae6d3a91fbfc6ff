#include "ftrace/base/lock.h"

#include <linux/futex.h>

#include "ftrace/base/process_page.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

constexpr uint32_t kAwaited = 1;

uint32_t held_word() { return process_epoch() << 1; }

}  // namespace

bool Lock::is_held() const { return (word_.load() & ~kAwaited) == held_word(); }

bool Lock::try_acquire() {
  const uint32_t held = held_word();
  uint32_t word = word_.load(std::memory_order_relaxed);
  return (word & ~kAwaited) != held && word_.compare_exchange_strong(word, held);
}

void Lock::acquire() {
  // This many tries take about as long as a flush to /dev/null.
  constexpr int kSpins = 100;
  for (int i = 0; i < kSpins; i++) {
    if (try_acquire()) return;
    arch::pause();
  }
  const uint32_t awaited = held_word() | kAwaited;
  while ((word_.exchange(awaited) | kAwaited) == awaited) {
    sys::call(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, awaited, nullptr);
  }
}

void Lock::release() {
  if ((word_.exchange(0) & kAwaited) != 0) sys::call(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace ftrace
