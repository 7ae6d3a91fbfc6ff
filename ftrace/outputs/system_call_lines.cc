#include "ftrace/outputs/system_call_lines.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/signal_order.h"
#include "ftrace/format/report_table.h"

namespace ftrace {
namespace {

constexpr uint64_t kHasNotReturned = UINT64_MAX;
constexpr uint64_t kHasNoClock = UINT64_MAX - 1;

}  // namespace

std::string_view SystemCallLine::text(std::span<char, kMaxNameBytes> out) const {
  char remark[kResumed.size() + kDurationRoom];
  char* end = is_resumed ? store_text(remark, kResumed) : remark;
  end = duration_ns < kHasNoClock
            ? format_duration(end, duration_ns)
            : store_text(end, duration_ns == kHasNoClock ? kUntimed : kUnfinished);
  return system_call_text(tail(function->name(), kSystemCallPrefix.size()), {values, bytes},
                          {remark, end}, out);
}

SystemCallLine* SystemCallLines::begin(const Call& entry, uint64_t tag) {
  if (lines_ == nullptr) {
    lines_ = reinterpret_cast<SystemCallLine*>(sys::map(kCount * sizeof *lines_));
    if (lines_ == nullptr) return nullptr;
  }
  SystemCallLine& line = at(count_);
  line.function = entry.frame.function;
  line.stack_pointer = entry.frame.stack_pointer;
  line.tag = tag;
  line.stack_bytes = entry.frame.stack_bytes;
  line.depth = entry.depth;
  line.is_resumed = false;
  line.duration_ns = kHasNotReturned;
  line.bytes = store_text(line.values, entry.values) - line.values;
  store_in_order(count_, count_ + 1);
  return &line;
}

SystemCallLine* SystemCallLines::end(const Call& exit, Clock& clock) {
  SystemCallLine* line = find(&SystemCallLine::stack_pointer, exit.frame.stack_pointer);
  if (line == nullptr || exit.values.empty()) return nullptr;
  line->stack_pointer = 0;
  line->bytes = store_text(line->values + line->bytes, exit.values) - line->values;
  const uint64_t ticks = exit.ticks - std::min(exit.ticks, exit.frame.start_ticks);
  line->duration_ns = exit.is_timed ? ticks_to_ns(ticks, clock.scale(exit.ticks)) : kHasNoClock;
  return line;
}

SystemCallLine* SystemCallLines::find(uint64_t SystemCallLine::*field, uint64_t value) const {
  for (size_t age = 1; age <= std::min(count_, kCount); age++) {
    if (at(count_ - age).*field == value) return &at(count_ - age);
  }
  return nullptr;
}

}  // namespace ftrace
