#include "test/modes/long_calls.h"

#include <algorithm>
#include <utility>

namespace ftrace::test {

// A kept call may be any of several with its name, so this follows every possibility at once.
testing::AssertionResult lacks_only_short_calls(const std::vector<MadeCall>& made,
                                                const std::vector<MadeCall>& kept) {
  // For each call: where its callees end, and the first long call from there on.
  std::vector<size_t> end(made.size());
  std::vector<size_t> next_long(made.size() + 1, made.size());
  for (size_t i = made.size(); i-- > 0;) {
    end[i] = i + 1;
    while (end[i] < made.size() && made[end[i]].depth > made[i].depth) end[i] = end[end[i]];
    next_long[i] = made[i].is_long ? i : next_long[i + 1];
  }

  // The places in `made` at which the rest of `kept` may begin.
  std::vector<size_t> starts = {0};
  std::vector<size_t> tried_for(made.size(), kept.size());
  for (size_t k = 0; k < kept.size(); k++) {
    std::vector<size_t> next;
    for (const size_t start : starts) {
      for (size_t i = start; i < made.size() && made[i].depth >= kept[k].depth; i = end[i]) {
        if (std::exchange(tried_for[i], k) == k) break;
        if (made[i].depth == kept[k].depth && made[i].name == kept[k].name) next.push_back(i + 1);
        if (next_long[i] < end[i]) break;
      }
    }
    if (next.empty()) {
      return testing::AssertionFailure()
             << "kept call " << k << ", " << kept[k].name << " at depth " << kept[k].depth
             << ", was not made there, or a long call before it is missing";
    }
    starts = std::move(next);
  }
  const size_t missing = next_long[std::ranges::max(starts)];
  if (missing == made.size()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "call " << missing << ", " << made[missing].name << ", was long and is missing";
}

}  // namespace ftrace::test
