// Serves errands, which are the runtime's requests to the tool (ftrace/abi/errand.h): to make a
// plan, or to keep the threads stopped while their code is patched.
#pragma once

#include "ftrace/abi/control.h"
#include "ftrace/abi/errand.h"
#include "tool/attach/borrowed_thread.h"
#include "tool/attach/plan_maker.h"
#include "tool/attach/waiter.h"

namespace ftrace::attach {

class Errands {
 public:
  Errands(pid_t pid, const Memory& memory, const ControlBlock& block, Waiter& waiter)
      : pid_(pid), memory_(memory), block_(block), waiter_(waiter), plans_(pid, waiter) {}

  PlanMaker& plans() { return plans_; }

  bool has_one() const;
  // Does the errand that waits, if there is one. The caller holds the lock by which attached tools
  // take turns. `borrowed` is the thread that is calling `control`, or null.
  void run(SeizedThread* borrowed);

 private:
  void hold_threads(const Errand& errand, SeizedThread* borrowed);
  void await_release(const Errand& errand, SeizedThread* running);
  bool is_current(const Errand& errand) const;
  void answer(const Errand& errand, const std::string& failure);

  const pid_t pid_;
  const Memory& memory_;
  const ControlBlock& block_;
  Waiter& waiter_;
  PlanMaker plans_;
};

inline CallSite control_site(const ControlBlock& block) {
  return {block.control, block.stack_top, block.call_and_return};
}

}  // namespace ftrace::attach
