// Finds single calls: the one at a place on the timeline, and those of a given duration.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tool/view/query/call_visitor.h"
#include "tool/view/query/scope.h"

namespace ftrace::view {

struct CallDetail {
  struct Mark {
    uint64_t time_ns;
    std::string text;
  };

  // The call, and then its callers from the nearest on. This is empty if no call was open.
  std::vector<FoundCall> stack;
  // The first of the markers that the call itself passed.
  std::vector<Mark> markers;
  bool has_more_markers = false;
  // Those of the call and its callees, if the trace has waits and the call has times.
  std::optional<WaitTotals> waits = {};
};

// Describes the deepest call that is open at the time and is no deeper than `depth`.
CallDetail describe_call(const Index& index, uint32_t thread, uint64_t time_ns, uint32_t depth);

struct CallQuery {
  // With no function, the query is for the outermost calls, which are what --ftrace-slow kept.
  std::optional<NameId> function;
  // A call begins within this, and its duration is counted up to the end of this.
  Scope scope = {};
  uint64_t at_least_ns = 0;
  uint64_t below_ns = UINT64_MAX;
  size_t limit = 0;
};

// Returns the matching calls, longest first. If they are more than the limit, it returns the
// longest. With `below_ns`, in a large trace, those are the longest of a part of it.
std::vector<FoundCall> find_calls(const Index& index, const CallQuery& query,
                                  const Cancellation& cancellation = {});

}  // namespace ftrace::view
