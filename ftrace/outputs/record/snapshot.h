// Copies a recording to a file of its own, while threads and forked processes go on writing it. No
// writer waits for the copy. Each thread's events in it are one unbroken run.
#pragma once

#include "ftrace/outputs/record/live_blocks.h"
#include "ftrace/outputs/record/recording_file.h"

namespace ftrace {

// Every thread's live blocks have this `shape`. Returns 0 or the error.
long write_snapshot(RecordingFile& file, LiveBlocks::Shape shape, const char* path);

}  // namespace ftrace
