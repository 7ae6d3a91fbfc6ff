#include "ftrace/format/wait_record.h"

#include <algorithm>

namespace ftrace::recording {
namespace {

constexpr uint64_t WaitRecord::*kFields[] = {
    &WaitRecord::tracer_ticks, &WaitRecord::blocked_ticks,    &WaitRecord::preempted_ticks,
    &WaitRecord::faults,       &WaitRecord::unmeasured_ticks, &WaitRecord::brief_faults,
    &WaitRecord::owner_levels};

}  // namespace

void WaitRecord::add(const WaitRecord& more) {
  const uint64_t levels = std::min(owner_levels - 1, more.owner_levels - 1) + 1;
  for (const auto field : kFields) this->*field += more.*field;
  owner_levels = levels;
}

char* store_wait(char* to, const WaitRecord& record) {
  char* end = to;
  for (const auto field : kFields) {
    uint64_t value = record.*field;
    for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
    *to++ = static_cast<char>(value);
    if (record.*field != 0) end = to;
  }
  return end;
}

WaitRecord load_wait(std::string_view payload) {
  WaitRecord record;
  for (const auto field : kFields) {
    bool has_more = true;
    for (int shift = 0; has_more && shift < 64 && !payload.empty(); shift += 7) {
      record.*field |= static_cast<uint64_t>(payload.front() & 0x7f) << shift;
      has_more = (payload.front() & 0x80) != 0;
      payload.remove_prefix(1);
    }
  }
  return record;
}

}  // namespace ftrace::recording
