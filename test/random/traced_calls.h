// The calls in a log or a recording, thread by thread, in a form that tests can compare.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "test/random/account.h"

namespace ftrace::test {

struct TracedCall {
  std::string name;
  uint32_t depth = 0;
  Fate fate = Fate::kUnknown;
  bool is_long = false;     // only a program's own account knows this
  bool is_resumed = false;  // It is no new call. Only recordings and accounts have these.
  uint8_t period = 0;       // as in a Note
  bool is_guess = false;    // A recording has said that its callers are uncertain.
};

struct TracedCalls {
  std::map<uint32_t, std::vector<TracedCall>> threads;  // by thread id, in order of entry
  uint64_t lost = 0;                                    // as the file itself says
};

// These throw if any line is torn, or any block damaged.
TracedCalls calls_in_log(const std::string& text);
TracedCalls calls_in_recording(const std::string& path);

}  // namespace ftrace::test
