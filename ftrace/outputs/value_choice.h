// Gives a module's probes their values: asks for its value plan, and applies that.
#pragma once

#include <span>
#include <string_view>

#include "ftrace/outputs/trace.h"

namespace ftrace {

class ValueChoice {
 public:
  // `is_traced` is false for a module that only library calls lead into.
  ValueChoice(Trace& trace, const Module& module, bool is_traced);

  // It is empty if the module needs no plan.
  std::string_view request() const { return {request_.begin(), request_.size()}; }
  // With no plan, the values that need no types are still captured. `problem` then says why there
  // is no plan.
  void apply(const value_plan::Header* plan, std::string_view problem);

 private:
  uint64_t flags_of(const Function& function);

  Trace& trace_;
  const Module& module_;
  const bool is_traced_;
  uint64_t conditions_ = 0;  // A bit for each --ftrace-if.
  bool has_source_flag_ = false;
  bool wants_lines_ = false;
  Scratch<char> request_;
};

}  // namespace ftrace
