#include "ftrace/control/system_calls.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/session/dispatch.h"
#include "ftrace/session/registry.h"

namespace ftrace {
namespace {

// In a critical section, it is the runtime that has called the libc.
void raise(EventKind kind, const syscalls::SystemCall& call, uintptr_t slot) {
  if (!are_system_calls_traced || CriticalSection::at(slot) != nullptr) return;
  handle_event({.kind = kind,
                .at = {arch::as_seen_by_stub(slot)},
                .return_address = load<uintptr_t>(slot),
                .payload = bytes_of(call)});
}

}  // namespace

void before_system_call(const syscalls::SystemCall& call, uintptr_t slot) {
  raise(EventKind::kBeforeSystemCall, call, slot);
}

void after_system_call(const syscalls::SystemCall& call, uintptr_t slot) {
  raise(EventKind::kAfterSystemCall, call, slot);
}

}  // namespace ftrace
