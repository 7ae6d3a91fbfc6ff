#include "ftrace/base/lock.h"

#include <linux/futex.h>

#include <ctime>

#include "ftrace/base/process_page.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

constexpr uint32_t kAwaited = 1;
constexpr uint32_t kBorrowed = uint32_t{1} << 31;
constexpr int kTidShift = 9;
constexpr uint32_t kShortEpoch = (1 << kTidShift) - 1 - kAwaited;

uint32_t held_word() { return process_epoch() << 1; }

uint32_t borrowed_word(uint32_t tid) {
  return kBorrowed | tid << kTidShift | (held_word() & kShortEpoch);
}

bool has_holder(uint32_t word) {
  return ((word ^ held_word()) & ((word & kBorrowed) != 0 ? kShortEpoch : ~kAwaited)) == 0;
}

}  // namespace

bool Lock::is_held() const { return has_holder(word_.load()); }

bool Lock::try_take(uint32_t held) {
  uint32_t word = word_.load(std::memory_order_relaxed);
  return !has_holder(word) && word_.compare_exchange_strong(word, held);
}

bool Lock::try_acquire() { return try_take(held_word()); }

void Lock::acquire() {
  while (!acquire_unless_borrowed()) continue;
}

bool Lock::acquire_unless_borrowed() { return take(held_word()); }

bool Lock::borrow(uint32_t tid) { return take(borrowed_word(tid)); }

bool Lock::take_from_borrower() {
  uint32_t word = word_.load();
  return (word & kBorrowed) != 0 && word_.compare_exchange_strong(word, held_word() | kAwaited);
}

// Each wait has a timeout. A signal handler may jump out of here in a thread that has just been
// woken, and then nobody wakes the others.
bool Lock::take(uint32_t held) {
  // This many tries take about as long as a flush to /dev/null.
  constexpr int kSpins = 100;
  for (int i = 0; i < kSpins; i++) {
    if (try_take(held)) return true;
    arch::pause();
  }
  for (;;) {
    uint32_t word = word_.load();
    const uint32_t awaited = word | kAwaited;
    const bool is_borrowed = (word & kBorrowed) != 0;
    const bool is_free =
        !has_holder(word) || (is_borrowed && awaited == (borrowed_word(sys::tid()) | kAwaited));
    if (!word_.compare_exchange_strong(word, is_free ? held | kAwaited : awaited)) continue;
    if (is_free) return true;
    const timespec patience = {1, 0};
    const long result = sys::call(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, awaited, &patience);
    if (result == -ETIMEDOUT && (is_borrowed || (held & kBorrowed) != 0)) return false;
  }
}

void Lock::release() {
  if ((word_.exchange(0) & kAwaited) != 0) sys::call(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1);
}

void Lock::give_back(uint32_t tid) {
  uint32_t word = borrowed_word(tid);
  const uint32_t awaited = word | kAwaited;
  if (!word_.compare_exchange_strong(word, 0) && word == awaited &&
      word_.compare_exchange_strong(word, 0)) {
    sys::call(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1);
  }
}

}  // namespace ftrace
