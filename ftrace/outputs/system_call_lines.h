// One thread's latest system calls, kept until their SYS lines are written. A line needs values
// from both ends of its call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ftrace/format/values.h"
#include "ftrace/outputs/output.h"

namespace ftrace {

struct SystemCallLine {
  // The end of the line. Another thread may call this while the line changes.
  std::string_view text(std::span<char, kMaxNameBytes> out) const;

  const Function* function;
  uintptr_t stack_pointer;  // It is 0 once the call has ended.
  uint64_t tag;             // For the owner's use.
  uint32_t stack_bytes;
  uint32_t depth;
  bool is_resumed;
  uint64_t duration_ns;
  size_t bytes;
  char values[2 * kMaxValuesBytes];
  mutable char room[kMaxNameBytes];  // For its own thread's text(), to save stack.
};

class SystemCallLines {
 public:
  static constexpr size_t kCount = 256;

  // The line takes the place of the oldest. Null if there is no memory.
  SystemCallLine* begin(const Call& entry, uint64_t tag);
  // Null if the call's line is not here.
  SystemCallLine* end(const Call& exit, Clock& clock);
  // The next line may take this one's place, if it is the latest.
  void release(const SystemCallLine& line) { count_ -= &line == &at(count_ - 1) ? 1 : 0; }
  // The latest line that has this value in this field, or null.
  SystemCallLine* find(uint64_t SystemCallLine::*field, uint64_t value) const;

  void clear() { count_ = 0; }
  void free_memory() { sys::unmap(lines_, kCount * sizeof *lines_); }

 private:
  SystemCallLine& at(size_t index) const { return lines_[index % kCount]; }

  SystemCallLine* lines_ = nullptr;
  size_t count_ = 0;
};

}  // namespace ftrace
