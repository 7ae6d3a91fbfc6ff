#include "test/modes/dropped_calls.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "test/support/call_log.h"

namespace ftrace::test {
namespace {

using Names = std::vector<std::string>;

constexpr char kUncertain[] = "?";

// Each new call among `names`, after those of its callers that are among them too. A guess stands
// for the callees of its call, and for the calls beside it.
std::vector<Names> paths_of(const std::vector<NestedCall>& calls,
                            const std::set<std::string>& names) {
  std::vector<Names> paths;
  std::vector<const NestedCall*> open;
  std::optional<uint64_t> guessed_depth;
  for (const NestedCall& call : calls) {
    if (guessed_depth && call.depth < *guessed_depth + (call.is_resumed ? 1 : 0))
      guessed_depth.reset();
    if (call.is_guess && !guessed_depth) guessed_depth = call.depth;
    while (!open.empty() && open.back()->depth >= call.depth) open.pop_back();
    if (!names.contains(call.name)) continue;
    open.push_back(&call);
    if (call.is_resumed) continue;
    Names& path = paths.emplace_back();
    for (const NestedCall* each : open) path.push_back(each->name);
    if (guessed_depth) path = {kUncertain, call.name};
  }
  return paths;
}

bool is_same(const Names& whole, const Names& found) {
  return found[0] == kUncertain ? found.back() == whole.back() : found == whole;
}

// The same call, with some of its callers left out.
bool is_part_of(const Names& part, const Names& whole) {
  if (part[0] == kUncertain) return is_same(whole, part);
  auto next = whole.begin();
  for (size_t i = 0; i + 1 < part.size() && next != whole.end(); i++) {
    next = std::find(next, whole.end() - 1, part[i]) + 1;
  }
  return next != whole.end() && part.back() == whole.back();
}

}  // namespace

std::set<std::string> dropped_in(const std::string& log) {
  constexpr std::string_view kDrops = "ftrace: budget drops ";
  std::set<std::string> names;
  const CallLog lines(log);
  for (const CallLine& line : lines.lines()) {
    if (line.kind == "MRK" && line.text.starts_with(kDrops))
      names.insert(line.text.substr(kDrops.size()));
  }
  return names;
}

testing::AssertionResult lacks_only_dropped_calls(const std::vector<NestedCall>& made,
                                                  const std::vector<NestedCall>& kept,
                                                  const std::set<std::string>& matter,
                                                  const std::set<std::string>& dropped) {
  std::set<std::string> whole = matter;
  std::erase_if(whole, [&](const std::string& name) { return dropped.contains(name); });
  const std::vector<Names> expected = paths_of(made, whole);
  const std::vector<Names> found = paths_of(kept, whole);
  if (const auto [a, b] = std::ranges::mismatch(expected, found, is_same);
      a != expected.end() || b != found.end()) {
    return testing::AssertionFailure()
           << "of the functions that were never dropped, call " << a - expected.begin() << " was "
           << testing::PrintToString(a != expected.end() ? *a : Names()) << " and the trace has "
           << testing::PrintToString(b != found.end() ? *b : Names())
           << "; dropped: " << testing::PrintToString(dropped);
  }
  const std::vector<Names> all = paths_of(made, matter);
  auto next = all.begin();
  for (const Names& path : paths_of(kept, matter)) {
    next = std::find_if(next, all.end(), [&](const Names& each) { return is_part_of(path, each); });
    if (next++ == all.end()) {
      return testing::AssertionFailure() << "no call was made as " << testing::PrintToString(path)
                                         << "; dropped: " << testing::PrintToString(dropped);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace ftrace::test
