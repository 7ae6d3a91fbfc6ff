#include "ftrace/plans/library_calls.h"

#include <algorithm>
#include <atomic>

#include "ftrace/arch/detours.h"
#include "ftrace/base/runtime_text.h"
#include "ftrace/plans/names.h"
#include "ftrace/plans/plans.h"
#include "ftrace/session/fast_trace.h"
#include "ftrace/session/pipelines.h"

namespace ftrace {

struct TracedCode {
  const Module* module;
  std::atomic<uintptr_t> start;
  std::atomic<size_t> bytes;
  TracedCode* next;
};

namespace plans {
namespace {

bool is_traced_code(const Trace& trace, uintptr_t address) {
  const TracedCode* code = trace.traced_code;
  while (code != nullptr && address - code->start >= code->bytes) code = code->next;
  return code != nullptr;
}

// Whether the top call has jumped to `function`, perhaps through others that are not shown. A jump
// to an interposer leads on to the libc's function.
bool has_jumped_to(const Frame& top, const Function& function) {
  const uintptr_t target = top.tail_target & ~Frame::kRelayed;
  if (target == (kAnyTarget & ~Frame::kRelayed)) return top.function != &function;
  return target == function.address ||
         (is_in_runtime(target) && process.is_interposed(function.address));
}

bool is_well_under_top(const CallStack& stack, uintptr_t at) {
  return stack.is_inside_top(at) || stack.is_under_top_at_home(at);
}

// The generic path decides about a tail call, and about whatever may have ended other calls.
arch::FastResult sort_entry(uintptr_t at, uintptr_t /*function*/) {
  using enum arch::FastResult;
  bool is_shown = false;
  const arch::FastResult result = with_fast_trace<kSharedKey>(at, [&](ThreadTrace& trace) {
    const auto caller = load<uintptr_t>(arch::return_slot(at));
    if (trace.stack().top()->stack_pointer == at || is_in_runtime(caller)) return kUnusual;
    is_shown = is_traced_code(trace.session().trace(), caller);
    return is_shown || !is_well_under_top(trace.stack(), at) ? kUnusual : kDone;
  });
  return is_shown ? kDeclined : result == kDeclined ? kUnusual : result;
}

arch::FastResult pass_exit(uintptr_t at, uintptr_t /*target*/) {
  return with_fast_trace<kSharedKey>(
      at, [&](ThreadTrace& trace) { return done_if(is_well_under_top(trace.stack(), at)); });
}

// Where the events go that are not passed over. The stubs of any pipeline are correct for any
// session.
std::atomic<uintptr_t> next_entry, next_exit, next_tail;

template <EventKind kKind, arch::FastPath* kPath, std::atomic<uintptr_t>* kNext>
constexpr arch::Stub* kSorting = kFast<kKind, kPath, arch::onward_stub<has_operand(kKind), kNext>>;

}  // namespace

Stubs library_stubs(const Stubs& usual) {
  next_entry = usual.entry;
  next_exit = usual.exit;
  next_tail = usual.tail;
  Stubs stubs = generic_pipeline().stubs;
  stubs.entry = address_of(kSorting<EventKind::kEntry, sort_entry, &next_entry>);
  stubs.exit = address_of(kSorting<EventKind::kReturn, pass_exit, &next_exit>);
  stubs.tail = address_of(kSorting<EventKind::kTail, pass_exit, &next_tail>);
  stubs.has_libc_exits = usual.has_libc_exits;
  return stubs;
}

void add_caller(Trace& trace, const Module& module) {
  auto* code = trace.identities.allocate<TracedCode>();
  if (code == nullptr) return;
  code->module = &module;
  code->next = trace.traced_code;
  trace.traced_code = code;
}

// Between its destructors and its unmapping, a module's memory may not be read.
void update_callers(Trace& trace) {
  for (TracedCode* code = trace.traced_code; code != nullptr; code = code->next) {
    const Module& module = *code->module;
    if (module.link == nullptr) {
      code->bytes = 0;
    } else if (module.is_linked) {
      code->start = module.image.start();
      code->bytes = module.image.end() - code->start;
    }
  }
}

void add_library(Trace& trace, const Module& module, const Plan* plan) {
  for (const Function* function : module.functions) {
    if (Probe* probe = trace.probes.make(*function)) probe->is_in_library = true;
  }
  for_each_export(module.image, plan, [&](const ElfSymbol& symbol, uint64_t address) {
    const Function* function = module.function_at(module.image.bias() + address);
    Probe* probe = function != nullptr ? trace.probes.make(*function) : nullptr;
    if (probe == nullptr || !trace.selection.wants_library_call(*function, symbol.name)) return;
    probe->is_library_call = true;
    // An IFUNC may be the target of a brief tail call, which ends early unless the libraries' exits
    // are on.
    trace.wants_library_exits |= symbol.is_indirect;
  });
  trace.wants_library_exits |= std::ranges::any_of(module.sleds, [&](const Sled& sled) {
    return sled.is_tail() && trace.probes.of(*module.functions[sled.owner]).is_library_call;
  });
}

bool is_library_call(const Trace& trace, CallStack& stack, const Event& entry) {
  Frame& top = *stack.top();
  const Function& function = *entry.function();
  const auto is_in_library_call = [&] { return trace.probes.of(*top.function).is_library_call; };
  if (top.stack_pointer == entry.at.stack_pointer && top.return_address == entry.return_address &&
      has_jumped_to(top, function)) {
    top.tail_target = function.address;
    return !is_in_library_call();
  }
  // An interposer that has work to do afterwards calls the libc itself, and so hides its caller.
  if (is_in_runtime(entry.return_address)) {
    return process.is_interposed(function.address) && stack.depth() != 0 && !is_in_library_call();
  }
  return is_traced_code(trace, entry.return_address);
}

}  // namespace plans
}  // namespace ftrace
