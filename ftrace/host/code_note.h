// Gives the executable or library the note that says where the runtime's code lies in it: see
// kRuntimeCodeNote in ftrace/abi/plan.h. One source of each kind of link includes this.
#pragma once

#include "ftrace/abi/control.h"
#include "ftrace/abi/plan.h"

static_assert(ftrace::plan::kRuntimeCodeNote == 3 &&
              std::string_view(ftrace::kNoteName) == "ftrace");

asm(R"(
  .pushsection .note.ftrace, "a", @note
  .balign 4
  .long 7, 8, 3
  .asciz "ftrace"
  .balign 4
  .hidden ftrace_text_start, ftrace_text_end
  .long ftrace_text_start - ., ftrace_text_end - .
  .popsection
)");
