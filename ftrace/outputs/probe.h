// What one session wants of each function. A probe is filled in before the function's sleds are
// turned on for that session, and does not change afterwards.
//
// A thunk passes the Function and not the Probe, because a thread can be paused inside a thunk
// until after the session has ended. The fast paths need no probe: they are patched in only for
// the functions whose probes are plain.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/base/system.h"
#include "ftrace/format/recording.h"
#include "ftrace/program/function.h"
#include "ftrace/values/capture.h"

namespace ftrace {

struct Gauge;
struct Identity;

struct Probe {
  bool is_plain() const { return is_plain_but_for_values() && values == nullptr; }
  bool is_plain_but_for_values() const { return is_traced && !opens_scope && tally == nullptr; }
  bool wants_result() const { return values != nullptr && values->exit != nullptr; }
  std::string_view description() const { return values != nullptr ? values->description : ""; }

  // It is set if --ftrace-args, --ftrace-value or --ftrace-if names the function.
  const values::FunctionValues* values;
  recording::TallyEntry* tally;  // It is set if --ftrace-slow watches the function.
  const Identity* identity;      // It is set for --ftrace-stats and --ftrace-names=full.
  Gauge* gauge;                  // It is set if --ftrace-budget may drop the function.
  uint32_t stats_row;            // The id of the function whose statistics this one adds to.
  bool is_traced;
  bool opens_scope;  // --ftrace-under or --ftrace-if names it.
  // --ftrace-skip names it too. It is then traced only to open the scope, and lies below that.
  bool only_opens_scope;
  // --ftrace-libcalls names it. It is traced only when it is called from a module that is traced.
  bool is_library_call;
  bool is_in_library;  // Its module is one that library calls lead into.
};

class ProbeTable {
 public:
  const Probe& of(const Function& function) const {
    static constexpr Probe kUntraced = {};
    const Probe* page = pages_[function.id >> kPageBits].load(std::memory_order_acquire);
    return page != nullptr ? page[function.id % kPageProbes] : kUntraced;
  }

  // The function's probe, to be filled in. It is null if there is no memory.
  Probe* make(const Function& function) {
    std::atomic<Probe*>& page = pages_[function.id >> kPageBits];
    if (page == nullptr) page = reinterpret_cast<Probe*>(sys::map(kPageProbes * sizeof(Probe)));
    return page != nullptr ? &page[function.id % kPageProbes] : nullptr;
  }

  void free_memory() {
    for (const std::atomic<Probe*>& page : pages_) sys::unmap(page, kPageProbes * sizeof(Probe));
  }

 private:
  friend struct TunedLayout;

  static constexpr int kPageBits = 14;
  static constexpr size_t kPageProbes = 1 << kPageBits;

  std::atomic<Probe*> pages_[(recording::kMaxFunctionId >> kPageBits) + 1] = {};
};

}  // namespace ftrace
