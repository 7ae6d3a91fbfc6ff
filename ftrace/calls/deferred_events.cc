#include "ftrace/calls/deferred_events.h"

#include <sys/mman.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"

namespace ftrace {
namespace {

constexpr size_t kSmallest = 64 << 10;

template <typename Record>
size_t record_bytes(const Event& event) {
  return sizeof(Record) + round_up(event.payload.size(), alignof(Record));
}

}  // namespace

bool DeferredEvents::map() {
  CriticalSection::run([this] {
    for (size_t bytes = kBytes; memory_ == nullptr && bytes >= kSmallest; bytes /= 16) {
      capacity_ = bytes;
      memory_ = sys::map(bytes);
    }
  });
  return memory_ != nullptr;
}

bool DeferredEvents::push(const Event& event) {
  if (memory_ == nullptr && !map()) return false;
  const size_t bytes = record_bytes<Record>(event);
  size_t offset = end_;
  do {
    if (offset + bytes > capacity_) return false;
  } while (!end_.compare_exchange_weak(offset, offset + bytes));

  auto* record = reinterpret_cast<Record*>(memory_ + (offset & ~kFlag));
  char* payload = reinterpret_cast<char*>(record + 1);
  record->event = event;
  record->event.at.is_current = false;
  record->event.payload = {payload, store_text(payload, event.payload)};
  record->is_whole.store(true, std::memory_order_release);
  return true;
}

std::optional<Event> DeferredEvents::pop() {
  while (!empty()) {
    size_t end = end_.fetch_and(~kFlag) & ~kFlag;
    const auto* record = reinterpret_cast<const Record*>(memory_ + next_);
    if (next_ < end && record->is_whole) {
      next_ += record_bytes<Record>(record->event);
      return record->event;
    }
    // All are done, or one was left half written by a handler that jumped out. The memory is
    // zeroed, so that the next half-written record is not taken for a whole one.
    const size_t whole = end < kSmallest ? 0 : round_down(end, arch::kPageBytes);
    const bool is_dropped = whole != 0 &&
                            sys::call(SYS_madvise, memory_.load(), whole, MADV_DONTNEED) == 0 &&
                            !reinterpret_cast<const Record*>(memory_.load())->is_whole;
    std::fill(memory_ + (is_dropped ? whole : 0), memory_ + end, 0);
    next_ = end;
    if (end_.compare_exchange_strong(end, 0)) next_ = 0;
  }
  return std::nullopt;
}

}  // namespace ftrace
