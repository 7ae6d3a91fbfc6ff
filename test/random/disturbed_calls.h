// Checks the traces of runs that were disturbed at moments of the program's or a timer's choosing.
#pragma once

#include "test/random/thread_calls.h"

namespace ftrace::test {

// For a thread whose notes a signal has cut. With `has_foreign_calls` the libc is traced too, and
// as a forked child's callers are not known, neither are its depths.
void expect_same_but_for_cut(const ThreadAccount& made, Calls traced, bool has_foreign_calls);

// For one of the traces of a program that reconfigures.
void expect_period(const Account& account, uint8_t period, TracedCalls traced);

}  // namespace ftrace::test
