// The text by which one table or picture shows its functions. It is the name alone, unless two of
// them would then read the same, or the code has other names too.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tool/reader/trace/symbols.h"

namespace ftrace::reader {

class Labels {
 public:
  // `shown` may have repeats.
  Labels(const Functions& functions, std::vector<NameId> shown, NameStyle style);

  // "store(int)", "setup [net.cc]", "on_open [or on_close]". A function that was not among those
  // shown gets its short name.
  std::string_view operator[](NameId id) const {
    const auto found = labels_.find(id);
    return found != labels_.end() ? found->second : functions_[id].name;
  }

 private:
  using Group = std::vector<NameId>;

  std::vector<Group> lookalikes(const Group& group) const;
  void add_types(const Group& group);
  void add_places(const Group& group, size_t first_clue);

  const Functions& functions_;
  std::unordered_map<NameId, std::string> labels_;
};

}  // namespace ftrace::reader
