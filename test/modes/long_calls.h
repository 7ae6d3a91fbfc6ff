// Checks what --ftrace-min kept. Any call may turn out long on a busy machine, so a test cannot
// know the whole answer. It knows which calls were made, and that some of them were long.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

namespace ftrace::test {

struct MadeCall {
  std::string name;
  uint64_t depth;
  bool is_long = false;
};

// Whether `kept` is `made` less whole calls, each with its callees, of which none was long. Both
// are one thread's calls, in the order in which they were made.
testing::AssertionResult lacks_only_short_calls(const std::vector<MadeCall>& made,
                                                const std::vector<MadeCall>& kept);

}  // namespace ftrace::test
