// The calls of a random program's threads: reading its own account of them, and comparing.
#pragma once

#include <string>
#include <vector>

#include "test/random/traced_calls.h"

namespace ftrace::test {

using Calls = std::vector<TracedCall>;

struct ThreadAccount {
  uint32_t tid;
  Calls calls;
  Cut cut;
};
// The order of the threads is the same in every run: forked children, if any, and then main first.
using Account = std::vector<ThreadAccount>;

Account read_account(const std::string& bytes);

// Whether the account has such calls. The timer's are not among them, nor the mini libc's.
bool is_own(const TracedCall& call);
bool is_tick(const TracedCall& call);

// Removes each tick's three calls, whose place no account can know, and returns how many went.
size_t take_out_ticks(Calls& calls);

// Removes the foreign calls, such as the mini libc's, and gives the rest the account's depths.
Calls own_calls(const Calls& calls);

// Where a log says that callers are uncertain, gives the call in `made` the depth that is guessed,
// and its callees and the calls beside it theirs. It fails if there are many such places.
void excuse_guesses(const Calls& traced, Calls& made);

Calls without_resumed(Calls calls);

// A log has neither fates nor resumed calls.
void expect_same(const Calls& made, const Calls& traced, bool is_recording);

}  // namespace ftrace::test
