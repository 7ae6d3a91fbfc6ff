// clang's code gets its landings and return sites only if it goes through the assembler wrapper as
// text. Whatever cannot go that way is compiled as clang would by itself, and does without them.
#pragma once

#include <optional>

#include "tool/driver/job.h"

namespace ftrace::driver {

// The additions for going through the wrapper, or nothing if this job must not.
std::optional<Additions> through_wrapper(const Job& job, Additions additions);

// Runs a command that has those additions. If it fails or the assembler prints a diagnostic, this
// returns nothing and has printed nothing, and the job is to be run again without them.
std::optional<system::Finished> try_through_wrapper(const Job& job, const Words& command);

}  // namespace ftrace::driver
