#include "tool/view/index/thread_index.h"

#include "ftrace/format/marker_text.h"
#include "tool/reader/io/text.h"

namespace ftrace::view {

std::string label_of(const reader::Marker& marker) {
  char room[kMaxNameBytes];
  return {room, marker_text(marker.payload, room)};
}

std::string label_of(const reader::Gap& gap) {
  if (gap.cause == reader::kTracingOff) return "tracing off";
  if (gap.cause == reader::kNotKept) return "not kept";
  return (gap.lost_calls != 0 ? reader::counted(gap.lost_calls, "call") : "calls") + " lost";
}

}  // namespace ftrace::view
