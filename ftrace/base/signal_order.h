// A store that the compiler does not reorder with other accesses, so a signal handler on the same
// thread sees them in program order.
#pragma once

#include <atomic>

namespace ftrace {

template <typename Field, typename Value>
void store_in_order(Field& field, Value value) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  field = value;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace ftrace
