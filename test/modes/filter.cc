#include "test/modes/filter.h"

namespace ftrace::test {

Arguments Filter::flags(const std::string& prefix) const {
  Arguments flags;
  for (const std::string& name : under) flags.push_back(prefix + "under=" += name);
  for (const std::string& name : skip) flags.push_back(prefix + "skip=" += name);
  if (depth != 0) flags.push_back(prefix + "depth=" + std::to_string(depth));
  return flags;
}

std::optional<uint64_t> FilterModel::place(const std::string& name, uint64_t depth) {
  // Callers that have no line, as in a forked child, still take a level each.
  while (levels_.size() <= depth) {
    const Level last = levels_.back();
    levels_.push_back({last.is_in_scope, last.depth_of_callees + (last.is_in_scope ? 1 : 0)});
  }
  levels_.resize(depth + 1);
  const Level caller = levels_.back();
  const bool is_in_scope = caller.is_in_scope || filter_.under.contains(name);
  const bool takes_a_level = is_in_scope && !filter_.skip.contains(name);
  levels_.push_back({is_in_scope, caller.depth_of_callees + (takes_a_level ? 1 : 0)});
  if (!takes_a_level || (filter_.depth != 0 && caller.depth_of_callees >= filter_.depth)) return {};
  return caller.depth_of_callees;
}

}  // namespace ftrace::test
