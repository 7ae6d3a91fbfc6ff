// The calls of a random program's threads: reading its own account of them, and comparing.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "test/random/traced_calls.h"

namespace ftrace::test {

using Calls = std::vector<TracedCall>;
// Each thread's id and calls. The order of the threads is the same in every run, main first.
using Account = std::vector<std::pair<uint32_t, Calls>>;

Account read_account(const std::string& bytes);

// Whether the account has such calls. The timer's are not among them, nor the mini libc's.
bool is_own(const TracedCall& call);
bool is_tick(const TracedCall& call);

// Removes each tick's three calls, whose place no account can know, and returns how many went.
size_t take_out_ticks(Calls& calls);

// Removes the foreign calls, such as the mini libc's, and gives the rest the account's depths.
Calls own_calls(const Calls& calls);

void expect_same(const Calls& expected, const Calls& traced, bool has_fates);

}  // namespace ftrace::test
