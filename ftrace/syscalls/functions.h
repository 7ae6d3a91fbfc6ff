// System calls as functions. Each has a Function, named like SYS_openat, in a module that has no
// code. So the filters and the outputs treat a system call as they do any call.
#pragma once

#include <cstdint>

#include "ftrace/format/name_table.h"
#include "ftrace/program/module.h"
#include "ftrace/syscalls/describe.h"

namespace ftrace::syscalls {

// The host may add signatures to the common ones, before the module is made.
inline NameTable (*hosts_signatures)() = nullptr;

// It is made the first time, with the ids after `last_id`. Null if there is no room for it. Only
// one thread at a time may call this.
Module* module(uint32_t& last_id);

// The rest need the module. One function, for `syscall`, stands for all calls with no signature.
const Function& function_of(long number);
// The `address` of such a Function is the number of its system call.
inline long number_of(const Function& function) { return static_cast<long>(function.address); }
// `function` says which call it is.
void describe(const Function& function, SystemCall call, Part part, ValueWriter& out);

}  // namespace ftrace::syscalls
