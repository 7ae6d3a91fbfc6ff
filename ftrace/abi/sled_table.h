// The table of sleds that the drivers' assembler wrapper leaves in every object, and that the
// runtime patches by. Built objects hold it, so its layout and numbers never change.
#pragma once

#include <cstdint>

namespace ftrace {

// The section's name. The linker defines __start_ftrace_sleds and __stop_ftrace_sleds.
inline constexpr char kSledSection[] = "ftrace_sleds";

// Each sled is the five bytes 0f 1f 44 00 00.
enum class SledKind : uint32_t {
  // A function's first instruction, or its second after endbr64.
  kEntry = 1,
  // Directly before a ret, or before whatever stands for one (a jump to a return thunk).
  kReturn = 2,
  // Directly before the jump of a tail call.
  kTail = 3,
  // As kTail, but the target is a libc function that is quick and calls nothing back (strcmp,
  // sqrt). If that target is not traced and no return site follows the call, its time ends here.
  kBriefTail = 4,
  // In the body of a function that makes calls, where no callee of it is running and the flags
  // are dead: where a catch, a longjmp or a context switch lands, and around a call that may wait.
  // Calls that ended with no exit sled are closed here, so they are not blamed for what follows.
  kLanding = 5,
  // Directly after a call whose callee may leave by a tail jump. Its last byte is 10.
  kReturnSite = 6,
  // Only in plans (plan.h): before a system call, with its number and arguments in place, and after
  // it, with its result.
  kBeforeSystemCall = 7,
  kAfterSystemCall = 8,
};

// A function's records are adjacent, its kEntry first; those of its .cold part are among them.
// Under clang only the landings and return sites are ours. The kEntry before them then points at
// XRay's sled.
struct SledRecord {
  int32_t offset;  // from this field to the sled
  SledKind kind;
};

}  // namespace ftrace
