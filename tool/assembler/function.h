// Decides where the sleds of one function go, from the hooks that GCC put in its assembly.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ftrace/abi/sled_table.h"
#include "tool/assembler/statement.h"

namespace ftrace::assembler {

// The name that the drivers have GCC call on entry. No library defines it, so it cannot be confused
// with a hook of the user's, and assembly that missed the wrapper fails to link.
inline constexpr std::string_view kEntryHook = "__ftrace_entry__";

// A line of the function, or a whole block of the user's inline assembly, which is never parsed.
struct Line {
  std::string_view text;
  Statement statement;
  bool is_inline_assembly = false;
};

// Takes out `removed` lines from `line` on, and puts a sled there if there is one.
struct Edit {
  size_t line;
  size_t removed = 0;
  std::optional<SledKind> sled = {};
  bool is_xrays = false;  // The sled is there already, and is only listed.
};

// The edits, in the order of their lines. If any has a sled, the first such is the entry.
std::vector<Edit> plan_sleds(std::span<const Line> function);

// The same for a function of clang's, which has its other sleds from XRay: only the landings.
std::vector<Edit> plan_landings(std::span<const Line> function);

// Where a NOP goes after the call on this line: past the labels that mark the return address for
// debuggers and unwinders, and past an endbr64 that a longjmp needs there, but never onto another
// path.
size_t place_after_call(std::span<const Line> function, size_t call);

}  // namespace ftrace::assembler
