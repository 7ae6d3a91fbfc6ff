// What the linker knows about the executable or library that includes this.
#pragma once

#include "ftrace/abi/services.h"

#define FTRACE_LINKER_SYMBOL(type, name) \
  extern "C" [[gnu::weak, gnu::visibility("hidden")]] const type name[]

FTRACE_LINKER_SYMBOL(Elf64_Ehdr, __ehdr_start);
FTRACE_LINKER_SYMBOL(ftrace::SledRecord, __start_ftrace_sleds);
FTRACE_LINKER_SYMBOL(ftrace::SledRecord, __stop_ftrace_sleds);
FTRACE_LINKER_SYMBOL(ftrace::XrayRecord, __start_xray_instr_map);
FTRACE_LINKER_SYMBOL(ftrace::XrayRecord, __stop_xray_instr_map);
FTRACE_LINKER_SYMBOL(ftrace::MarkRecord, __start_ftrace_marks);
FTRACE_LINKER_SYMBOL(ftrace::MarkRecord, __stop_ftrace_marks);

namespace ftrace {

inline ModuleLink describe_this_module(const char* name, bool is_executable) {
  return {.bytes = sizeof(ModuleLink),
          .is_executable = is_executable,
          .header = __ehdr_start,
          .name = name != nullptr ? name : "",
          .sleds = {__start_ftrace_sleds, __stop_ftrace_sleds},
          .xray = {__start_xray_instr_map, __stop_xray_instr_map},
          .marks = {__start_ftrace_marks, __stop_ftrace_marks},
          .next = nullptr,
          .module = nullptr,
          .has_own_libc = 0};
}

}  // namespace ftrace
