// What the exports for timeline viewers share: processes and threads, and on each thread nested
// slices and instants, in order of time.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ftrace/format/marker_text.h"
#include "tool/reader/io/output.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

// Text is printable. Slices and instants belong to the latest thread.
class Timeline {
 public:
  virtual ~Timeline() = default;

  virtual void process(const Process& process) = 0;
  virtual void thread(const Thread& thread) = 0;
  virtual void begin(uint64_t time_ns, std::string_view name,
                     const std::vector<NamedValue>& values) = 0;
  virtual void end(uint64_t time_ns, std::string_view name, Exit exit) = 0;
  virtual void instant(uint64_t time_ns, std::string_view name,
                       std::span<const MarkerValue> arguments) = 0;
  // It goes beside the thread's slices, not among them. A count of faults has no length.
  virtual void wait(const Wait& wait, std::string_view name) = 0;
};

// With --time=cpu, each thread's clock stands still while it is not running.
// Warns once `out`, to which the timeline writes, is larger than the viewers can load.
void play_timeline(const Selection& selection, Timeline& timeline, const Output& out);

}  // namespace ftrace::reader
