// Keeps a run from overwriting its own files. Each file bears an extended attribute that says which
// run wrote it. A later process of that run then adds to the file, even if it was given the same
// flags afresh or the same process id. Use these inside a CriticalSection.
#pragma once

#include "ftrace/calls/clock.h"
#include "ftrace/outputs/output_file.h"

namespace ftrace {

// The calling process has begun the file.
void mark_run(OutputFile& file, const Clock& clock);
// The calling process is about to become another program, which may be given the same file.
void mark_exec(OutputFile& file);

// Whether the file was marked by this process or by one of its ancestors, or is still traced to by
// one. If so, `clock` moves to the file's time line. It may claim() the file.
bool continue_run(OutputFile& file, Clock& clock);
// Whether the run that `clock` belongs to has written the file.
bool is_of_run(OutputFile& file, const Clock& clock);

}  // namespace ftrace
