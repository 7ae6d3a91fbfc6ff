#include "tool/view/index/thread_index.h"

#include "ftrace/format/marker_text.h"
#include "tool/reader/io/text.h"

namespace ftrace::view {

Stretch ThreadIndex::stretch(size_t first, size_t last) const {
  Stretch stretch = {thread, {}, {}};
  for (const LongCall* call : chain_to(chunks[first].open_at_start)) {
    stretch.open.push_back(call->frame);
  }
  for (size_t i = first; i <= last; i++) stretch.places.push_back(chunks[i].place);
  return stretch;
}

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
