// Single calls, sorted. What does not fit in memory is sorted through a temporary file.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "tool/reader/io/byte_store.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

enum class CallOrder { kStart, kDuration };

struct ListedCall {
  uint64_t start_ns;
  uint64_t duration_ns;
  uint64_t serial;  // its place among all entries, a thread at a time; this settles ties
  NameId name;
  uint32_t thread;  // an index into Selection::threads
  uint32_t depth;
  Exit exit;
  Waits waits;
  uint64_t values_offset = 0;  // for CallList::values_of
  uint32_t values_bytes = 0;
};

// The calls that begin within the selection's window, each with its whole duration.
class CallList {
 public:
  // Keeps the first `limit` calls in `order`: the earliest, or the longest.
  CallList(const Selection& selection, CallOrder order, uint64_t limit);

  // How many calls there were, kept or not.
  uint64_t found() const { return found_; }
  // The functions of the kept calls, and perhaps some more.
  std::vector<NameId> names() const;

  void for_each(const std::function<void(const ListedCall&)>& visit) const;
  // Empty if it has none.
  std::string values_of(const ListedCall& call) const;

 private:
  class Collector;

  bool comes_before(const ListedCall& a, const ListedCall& b) const;
  void add(const ListedCall& call, const std::string* values);
  void sort_batch();
  void spill_batch();

  CallOrder order_;
  uint64_t limit_;
  uint64_t found_ = 0;
  std::vector<bool> names_;
  std::vector<ListedCall> batch_;
  std::optional<ListedCall> last_kept_;  // once `limit_` calls are known to come before the rest
  Spool spool_;                          // sorted batches
  std::vector<uint64_t> batch_ends_;     // their offsets
  Spool values_;
};

}  // namespace ftrace::reader
