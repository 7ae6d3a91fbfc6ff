// Decides which instructions move to trampolines, and how control gets to them.
//
// An instruction that has moved runs only in its trampoline. So a run of them has no leader but its
// first, and either a jump takes that one's place, or every way to it has moved too.
#pragma once

#include <vector>

#include "tool/planner/units.h"

namespace ftrace::planner {

inline constexpr Address kLongJumpBytes = 5;
inline constexpr Address kShortJumpBytes = 2;

// What takes an instruction's place.
enum class Entrance : uint8_t {
  kNone,
  kLongJump,
  kShortJump,  // To a hop: a long jump in padding, or in the place of instructions that have moved.
  kCall,       // It ends where the next call did, which has moved too.
};

// An instruction that moves. A system call usually stays in place, and its trampoline ends with a
// jump to it.
struct Step {
  Index at;
  Entrance entrance;
  Address hop;
};

// The steps of each unit, by instruction. Removes the sites that found no place, and gives the
// reasons.
std::vector<std::vector<Step>> place_sites(Code& code, std::vector<Unit>& units);

}  // namespace ftrace::planner
