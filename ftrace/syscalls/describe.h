// Turns a system call's arguments and result into values, by its signature.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/syscalls/value_writer.h"

namespace ftrace::syscalls {

struct SystemCall {
  long number;
  long arguments[6];
  long result;
};

// The kinds for a call that has no signature.
inline constexpr char kUnknownKinds[] = "xxxxxx";

enum Part : uint8_t {
  kArguments = 1,
  kOutcome = 2,  // The result, and the arguments that the kernel has filled in.
};

// `kinds` are the letters of format/system_call_table.h. The first argument goes into `first_slot`.
void describe(const SystemCall& call, std::string_view kinds, int parts, uint8_t first_slot,
              ValueWriter& out);

}  // namespace ftrace::syscalls
