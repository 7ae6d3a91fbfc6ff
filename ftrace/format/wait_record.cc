#include "ftrace/format/wait_record.h"

#include <algorithm>

#include "ftrace/base/leb128.h"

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
  size_t at = 0;
  const auto next_byte = [&] {
    return static_cast<uint8_t>(at < payload.size() ? payload[at++] : 0);
  };
  for (const auto field : kFields) record.*field = read_leb128<uint64_t>(next_byte);
  return record;
}

}  // namespace ftrace::recording
