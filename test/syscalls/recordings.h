// Builds recordings with system calls by hand.
#pragma once

#include <string>
#include <vector>

#include "ftrace/format/values.h"
#include "test/reader/builder.h"

namespace ftrace::test {

inline constexpr uint32_t kOpenat = 20;
inline constexpr uint32_t kFsync = 21;

inline std::string value(uint8_t slot, const std::string& text) {
  return bytes_of(ValueHead{ValueKind::kText, slot, static_cast<uint16_t>(text.size())}) + text;
}

inline void system_call(Events& events, uint32_t function, uint64_t start, uint64_t end,
                        const std::vector<std::string>& arguments, const std::string& result,
                        const std::string& error = "") {
  std::string values;
  for (size_t i = 0; i < arguments.size(); i++) values += value(i + 1, arguments[i]);
  events.enter(function, start).control(recording::Control::kValues, values);
  values = value(kResultSlot, result) + (error.empty() ? "" : value(kErrorSlot, error));
  events.control(recording::Control::kValues, values).exit(end);
}

// main 0..6000
//   lookup 100..900 (openat 200..300, which fails, and openat 400..600)
//   fsync 1000..1400, fsync 2000..5000
inline Events opens_and_syncs() {
  Events events;
  events.enter(kMain, 0).enter(kLookup, 100);
  system_call(events, kOpenat, 200, 300, {"AT_FDCWD", "\"a<b>.conf\""}, "-1", "ENOENT");
  system_call(events, kOpenat, 400, 600, {"AT_FDCWD", "\"db\""}, "3");
  events.exit(900);
  system_call(events, kFsync, 1000, 1400, {"3</db>"}, "0");
  system_call(events, kFsync, 2000, 5000, {"3</db>"}, "1");
  return events.exit(6000);
}

inline Recording with_system_calls(const Events& events) {
  return Recording()
      .module({.first_function = kOpenat,
               .names = {"SYS_openat", "SYS_fsync"},
               .path = std::string(kSystemCallModule),
               .build_id = ""})
      .events(events);
}

}  // namespace ftrace::test
