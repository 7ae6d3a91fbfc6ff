// What the fast paths are made of.
#pragma once

#include "ftrace/arch/stubs.h"
#include "ftrace/base/process_page.h"
#include "ftrace/session/thread.h"

namespace ftrace {

// This key is open whenever any pipeline's is.
inline constexpr size_t kSharedKey = 0;

template <size_t kKey, typename Work>
arch::FastResult with_fast_trace(uintptr_t stack_pointer, Work work) {
  if (!this_thread.is_sealed()) [[unlikely]]
    return arch::FastResult::kDeclined;
  Thread& thread = this_thread.sealed();
  if (!thread.guard.try_hold(stack_pointer, process_page.fast_keys[kKey])) [[unlikely]] {
    return arch::FastResult::kDeclined;
  }
  const arch::FastResult result = work(thread.resident());
  const size_t deferred = thread.guard.release();
  return result == arch::FastResult::kDone ? static_cast<arch::FastResult>(deferred) : result;
}

inline arch::FastResult done_if(bool is_done) {
  return is_done ? arch::FastResult::kDone : arch::FastResult::kDeclined;
}

constexpr bool has_operand(EventKind kind) {
  return kind == EventKind::kEntry || kind == EventKind::kEntryWithSteps ||
         kind == EventKind::kTail || kind == EventKind::kBriefTail;
}

template <EventKind kKind>
constexpr arch::Stub* kGeneric = arch::generic_stub<has_operand(kKind), static_cast<int>(kKind)>;

template <EventKind kKind, auto* kPath, arch::Stub* kNext = kGeneric<kKind>>
constexpr arch::Stub* kFast =
    arch::fast_stub<has_operand(kKind), static_cast<int>(kKind), kPath, kNext>;

}  // namespace ftrace
