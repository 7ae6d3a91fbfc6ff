// Where indirect jumps may lead.
#pragma once

#include "tool/planner/code.h"

namespace ftrace::planner {

// Any address that an instruction names may be that of a table. This pins whatever its entries
// would then lead to, so no bound on an index has to be found.
void mark_jump_tables(Code& code);
// The same for one address, as a table of distances from itself.
void mark_offset_table(Code& code, uint64_t table);

// Whether this indirect jump goes through the GOT, and so to a function.
bool is_through_got(const Code& code, const Instruction& jump);

enum class JumpKind {
  kPointer,  // To an address that was kept as a value: a function's or a label's.
  kSwitch,   // Through a table that has been marked.
  kEither,
  kUnknown,  // To an address that was computed in some other way.
};

// Follows the operand of an indirect jump back to where it was made. `budget` limits the work on
// one module.
JumpKind read_indirect_jump(const Code& code, Index jump, size_t& budget);

}  // namespace ftrace::planner
