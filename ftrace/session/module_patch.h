// Decides which of a module's sleds are on, and which stubs they lead to.
#pragma once

#include "ftrace/patch/patcher.h"
#include "ftrace/session/session.h"

namespace ftrace {

// The sessions whose functions are to be patched.
struct PatchPlan {
  void add(Session& session);

  Session* sessions[kMaxTraces];
  size_t count;
  // The one of them that may use `usual`. Any other takes the generic path.
  uint32_t first_serial;
  const Stubs* usual;
  bool wants_landings;  // A landing then counts even in a function that is filtered out.
  bool has_libc_exits;
  bool has_budget;
};

// Makes one module's sleds suit a PatchPlan. Only the holder of the Controller may use one.
class ModulePatch {
 public:
  ModulePatch(const PatchPlan& plan, Module& module);

  // These return 0 or the error.
  long patch_all();
  long patch_dropped(const Budget& budget);
  long patch_one(const Function& function);

 private:
  void patch_function(size_t index);

  const PatchPlan& plan_;
  const Stubs& usual_;
  Module& module_;
  Patcher patcher_;
  Stubs generic_;
  Stubs library_;
  Stubs with_values_[2];  // By whether the function is plain but for its values.
};

}  // namespace ftrace
