// Groups the pieces into units: each function with the fragments that belong to it.
#pragma once

#include <vector>

#include "tool/planner/code.h"

namespace ftrace::planner {

// An instruction at which something has to happen.
struct Site {
  enum Kind : uint8_t {
    // These happen when control arrives at the instruction.
    kEntry,
    kReturnSite,
    kLanding,
    // And these whenever it runs.
    kLoop,  // A jump to the function's own start, which has to skip the entry sled.
    kReturn,
    kTail,
    kMaybeTail,  // An indirect jump, which is a tail call unless its target is in the unit.
    kFallsOut,   // The last instruction goes on into another function.
    kSystemCall,
  };

  Index at;
  Kind kind;
  // A system call's number, a return site's callee, or the function that is fallen into.
  uint32_t detail = 0;
  bool is_last = false;  // A system call that ends its thread, and has no code after it.
  // A system call that runs in the trampoline, because what follows it cannot move.
  bool is_copied = false;

  bool is_exit() const { return kind >= kReturn && kind <= kFallsOut; }
  bool is_optional() const { return kind == kReturnSite || kind == kLanding; }
};

struct Unit {
  std::vector<Index> pieces;  // The function's own comes first.
  bool is_function = false;
  Reason no_entry = nullptr;
  Reason no_exits = nullptr;
  std::vector<Site> sites = {};  // By instruction.
  uint32_t missed_system_calls = 0;
};

// By address. A fragment that belongs to no one function is a unit of its own. Sets the `unit` and
// `is_function` of each piece.
std::vector<Unit> group_pieces(Code& code);

}  // namespace ftrace::planner
