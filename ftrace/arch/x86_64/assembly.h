// Macros for the runtime's assembly files.
#pragma once

#include <cet.h>

// clang-format off

// The build keeps one of the two: nothing but a debugger unwinds through a stub on the mini libc.
.cfi_sections .eh_frame, .debug_frame

#define FUNCTION(name) .globl name; .hidden name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
#define PUSH(what) push what; .cfi_adjust_cfa_offset 8
#define POP(what) pop what; .cfi_adjust_cfa_offset -8
#define OPEN_FRAME PUSH(%rbp); .cfi_rel_offset %rbp, 0; mov %rsp, %rbp; .cfi_def_cfa_register %rbp
#define CLOSE_FRAME \
  leave; .cfi_def_cfa_register %rsp; .cfi_adjust_cfa_offset -8; .cfi_restore %rbp
                         // clang-format on
