#include "ftrace/calls/home_stack.h"

#include <sys/resource.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

constexpr uintptr_t kLargestStack = 1 << 30;

}  // namespace

// Both libcs put a thread's stack directly below its thread pointer.
HomeStack HomeStack::find(uintptr_t stack_pointer, uintptr_t main_stack_top) {
  const uintptr_t thread_pointer = arch::thread_pointer();
  if (thread_pointer - stack_pointer < kLargestStack || sys::tid() != sys::pid()) {
    return {thread_pointer, round_down(thread_pointer, arch::kPageBytes), true};
  }
  rlimit limit = {};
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

SignalStack SignalStack::find() {
  const uint32_t found_at = changes;
  stack_t stack = {};
  sys::call(SYS_sigaltstack, nullptr, &stack);
  return {address_of(stack.ss_sp), stack.ss_size, found_at};
}

}  // namespace ftrace
