#include "test/random/disturbed_calls.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace ftrace::test {
namespace {

// The calls made in `period`, at their depths in a trace that knows no caller from before it.
Calls made_in(const Calls& calls, uint8_t period) {
  Calls kept;
  std::vector<uint32_t> depths = {0};  // for the callees of each open call
  for (const TracedCall& call : calls) {
    if (!call.is_resumed && call.period > period) break;
    depths.resize(call.depth + 1);
    if (call.period == period) kept.emplace_back(call).depth = depths.back();
    depths.push_back(depths.back() + (call.period == period ? 1 : 0));
  }
  return kept;
}

bool have_same_name(const TracedCall& a, const TracedCall& b) { return a.name == b.name; }

}  // namespace

void expect_same_but_for_cut(const ThreadAccount& made, Calls traced, bool has_foreign_calls) {
  Calls noted = without_resumed(made.calls);
  std::erase_if(traced, is_tick);
  traced = without_resumed(own_calls(traced));
  if (made.cut == Cut::kEndsByExit) {
    if (traced.size() == noted.size() + 1) traced.pop_back();
    return expect_same(noted, traced, false);
  }
  if (noted.size() == traced.size() + 1) noted.erase(noted.begin());
  for (size_t i = 0; has_foreign_calls && i < std::min(noted.size(), traced.size()); i++) {
    traced[i].depth = noted[i].depth;
  }
  expect_same(noted, traced, false);
}

void expect_period(const Account& account, uint8_t period, TracedCalls traced) {
  EXPECT_EQ(traced.lost, 0);
  for (const ThreadAccount& thread : account) {
    Calls& calls = traced.threads[thread.tid];
    std::erase_if(calls, is_tick);
    calls = without_resumed(own_calls(calls));
    Calls made = without_resumed(made_in(thread.calls, period));
    if (&thread == &account.front()) {
      expect_same(made, calls, false);
      continue;
    }
    // Another thread may be between an entry and its note while the period changes.
    if (made.size() < 3) continue;
    EXPECT_NE(
        std::search(calls.begin(), calls.end(), made.begin() + 1, made.end() - 1, have_same_name),
        calls.end())
        << "thread " << thread.tid << " lacks some of its " << made.size() << " calls";
  }
}

}  // namespace ftrace::test
