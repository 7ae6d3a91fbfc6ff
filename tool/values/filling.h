// Finds the bytes of an argument that may be uninitialised. A caller that knows what a function
// reads may leave the rest of an object unfilled.
#pragma once

#include <functional>
#include <map>

#include "tool/values/layout.h"

namespace ftrace::values {

// Whether the code, or something that it calls, may look at this register's first value.
bool may_be_used(Module& module, const RegisterUse& use, Registers bit, int depth = 0);

// GCC leaves objects unfilled field by field, for a local variable whose address goes only to
// functions that it has compiled together with the caller.
class Filling {
 public:
  // `judged` gives a function's layout with nothing marked in it, or null.
  Filling(Module& module, std::function<const Layout*(uint64_t)> judged)
      : module_(module), judged_(std::move(judged)) {}

  // Marks the calls that may pass such an address, directly or by handing it on.
  void mark(uint64_t function, Layout& layout);

 private:
  struct Suspect;
  // By the call's return address, and then by the parameter's index.
  using Unfilled = std::map<uint64_t, std::map<size_t, Bytes>>;

  std::map<size_t, Suspect> suspects_of(uint64_t function, const Layout& layout);
  const RegisterUse& whole_use_of(uint64_t function);
  bool are_compiled_together(uint64_t function, uint64_t place);
  std::optional<Bytes> unfilled_by(const RegisterUse& caller, const RegisterUse::Callee& call,
                                   const Suspect& suspect);
  std::map<uint64_t, Bytes> handed_on(uint64_t caller, const Suspect& suspect, int depth);
  const Unfilled& unfilled_of(uint64_t function, int depth);

  Module& module_;
  std::function<const Layout*(uint64_t)> judged_;
  std::map<uint64_t, RegisterUse> uses_;
  std::map<uint64_t, Unfilled> known_;
};

}  // namespace ftrace::values
