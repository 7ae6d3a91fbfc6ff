#include "ftrace/calls/home_stack.h"

#include <sys/resource.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

constexpr uintptr_t kLargestStack = 1 << 30;

// A libc allocates when it is asked for a thread's stack. But each keeps the address and the size
// of that memory side by side in its record of the thread, which lies at the memory's end.
// Returns the address, or 0.
uintptr_t find_thread_memory(uintptr_t record) {
  constexpr uintptr_t kRecordBytes = 2304;
  constexpr uintptr_t kLowestMapping = 64 << 10;
  for (uintptr_t at = record + sizeof at; at < record + kRecordBytes; at += sizeof at) {
    if (at % arch::kPageBytes == 0 && !sys::is_readable(at)) break;
    const auto start = load<uintptr_t>(at - sizeof at);
    const auto bytes = load<uintptr_t>(at);
    if (start >= kLowestMapping && start + 2 * arch::kPageBytes < record &&
        bytes <= kLargestStack && start + bytes - at < 4 * arch::kPageBytes) {
      return start;
    }
  }
  return 0;
}

}  // namespace

// The libcs put a thread's stack directly below its thread pointer.
HomeStack HomeStack::find(uintptr_t main_stack_top) {
  const uintptr_t thread_pointer = arch::thread_pointer();
  if (const uintptr_t bottom = find_thread_memory(thread_pointer)) return {thread_pointer, bottom};
  if (sys::tid() != sys::pid()) {
    return {thread_pointer, round_down(thread_pointer, arch::kPageBytes), true};
  }
  rlimit limit = {.rlim_cur = 8 << 20, .rlim_max = 0};
  sys::call(SYS_getrlimit, RLIMIT_STACK, &limit);
  return {main_stack_top, main_stack_top - std::min(limit.rlim_cur, kLargestStack)};
}

bool HomeStack::holds(uintptr_t stack_pointer) {
  if (top - stack_pointer - 1 >= kLargestStack) return false;
  while (stack_pointer < bottom && is_probed && !has_met_guard) {
    has_met_guard = !sys::is_readable(bottom - arch::kPageBytes);
    if (!has_met_guard) bottom -= arch::kPageBytes;
  }
  return stack_pointer >= bottom;
}

SignalStack SignalStack::find(const stack_t* in_context) {
  const uint32_t found_at = changes;
  stack_t stack = {};
  sys::call(SYS_sigaltstack, nullptr, &stack);
  if (stack.ss_size == 0 && in_context != nullptr) stack = *in_context;
  return {range_of(stack), found_at};
}

}  // namespace ftrace
