// Checks what --ftrace-budget kept. Timing decides which functions are dropped, and when. But the
// trace must name them, have every call of the others, and show no false caller unless it
// says that they are uncertain.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace ftrace::test {

// So small that even a brief program has its hot functions dropped.
inline constexpr char kTinyBudget[] = "--ftrace-budget=0.0001%";

struct NestedCall {
  std::string name;
  uint64_t depth;
  bool is_resumed = false;
  bool is_guess = false;  // The trace says that its callers are uncertain.
};

// The functions that the markers in this log say were dropped.
std::set<std::string> dropped_in(const std::string& log);

// Both lists are one thread's calls, in the order in which they were made. Only those that `matter`
// are compared.
testing::AssertionResult lacks_only_dropped_calls(const std::vector<NestedCall>& made,
                                                  const std::vector<NestedCall>& kept,
                                                  const std::set<std::string>& matter,
                                                  const std::set<std::string>& dropped);

}  // namespace ftrace::test
