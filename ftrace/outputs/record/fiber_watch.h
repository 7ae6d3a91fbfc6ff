// A call that --ftrace-slow watches in a fiber. Other calls run on its thread while it waits, and
// it may go on in another thread. So it has held blocks and a stream of its own, which it takes
// along. In that stream it is one unbroken call, which is blocked whenever its fiber is not
// running.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/base/lock.h"
#include "ftrace/calls/parked_calls.h"
#include "ftrace/format/recording.h"
#include "ftrace/outputs/record/carried_blocks.h"

namespace ftrace {

class RecordWriter;

struct FiberWatch {
  // Ends a call that has been set aside and will not be taken up again, and keeps it if it was
  // slow. `now` is 0 if its fiber is dead. It needs `lock`.
  void settle(BlockPool& pool, uint64_t now);
  // In a forked child, the call and its stream are still the parent's.
  void forget();

  Lock lock;                          // Take a writer's own lock before this one.
  std::atomic<RecordWriter*> writer;  // The one that is recording the call, or null.
  bool is_set_aside;
  bool has_been_kept;  // The file has blocks of its stream.
  const Fiber* fiber;
  // The call's stream. While `writer` is set, it is swapped with the stream of that writer's
  // thread.
  recording::EventsBlock stream;
  CarriedBlocks held;  // While there is a writer, its lock guards these.
  uint64_t start_ticks;
  uint64_t deadline;
  uint64_t last_ticks;
  bool follows_loss;
  uint64_t lost_calls;
  size_t open_calls;  // When it was set aside: it, and those inside it.
  FiberWatch* next;
};

}  // namespace ftrace
