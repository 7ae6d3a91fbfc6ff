// --ftrace-stats for a whole run. Each process adds its rows to the board when it ends or execs,
// and the first process prints one table when it ends. One that outlives it prints its own. Use
// these inside a CriticalSection.
#pragma once

#include "ftrace/session/session.h"

namespace ftrace::run {

void share_statistics(Session& session);

// The first process has come to a program with no statistics, so it prints what there is.
void stop_collecting_statistics();

// The process is about to exec. `is_followed` says whether the next program will share too. True if
// this has ended the statistics.
bool end_statistics(bool is_followed);
// That exec has failed after all.
void resume_statistics();

}  // namespace ftrace::run
