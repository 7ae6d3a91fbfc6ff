#include "ftrace/plans/library_calls.h"

#include <algorithm>
#include <atomic>

#include "ftrace/plans/names.h"
#include "ftrace/plans/plans.h"

// runtime.ld defines these.
extern "C" [[gnu::visibility("hidden")]] const char ftrace_text_start[], ftrace_text_end[];

namespace ftrace {

struct TracedCode {
  const Module* module;
  std::atomic<uintptr_t> start;
  std::atomic<size_t> bytes;
  TracedCode* next;
};

namespace plans {
namespace {

bool is_in_runtime(uintptr_t address) {
  return address >= address_of(ftrace_text_start) && address < address_of(ftrace_text_end);
}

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

}  // namespace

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
    } else if (module.trampolines != nullptr ? module.is_in_place : module.is_listed) {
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
    if (probe == nullptr || !trace.selection.wants_library_call(*function)) return;
    probe->is_library_call = true;
    // The drivers end a tail call to one of these early, unless they are told otherwise.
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
