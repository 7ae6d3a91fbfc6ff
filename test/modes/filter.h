// The filters, as flags and as a model of what they keep that shares no code with the product.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "test/support/process.h"

namespace ftrace::test {

// The names are whole, with no wildcard.
struct Filter {
  std::set<std::string> under = {};
  uint64_t depth = 0;  // 0 for no limit
  std::set<std::string> skip = {};

  bool keeps_all() const { return under.empty() && depth == 0 && skip.empty(); }
  // `prefix` is "--ftrace-" for the runtime and "--" for the reader.
  Arguments flags(const std::string& prefix) const;
};

// Judges one thread's calls, in the order in which they were made.
class FilterModel {
 public:
  explicit FilterModel(const Filter& filter) : filter_(filter) {}

  // The depth at which the call is shown, if it is.
  std::optional<uint64_t> place(const std::string& name, uint64_t depth);

 private:
  struct Level {
    bool is_in_scope;
    uint64_t depth_of_callees;
  };

  const Filter& filter_;
  // The thread itself, and then its open calls.
  std::vector<Level> levels_ = {{filter_.under.empty(), 0}};
};

}  // namespace ftrace::test
