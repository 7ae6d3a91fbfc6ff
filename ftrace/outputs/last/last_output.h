// --ftrace-last: keeps each thread's latest calls, and prints them if the process crashes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/base/signal_order.h"
#include "ftrace/outputs/output.h"
#include "ftrace/outputs/system_call_lines.h"

namespace ftrace {

class LastWriter : public OutputWriter {
 public:
  // A hand-written stub (tuned_outputs.h in arch/) repeats this, and must change with it.
  void put_entry(const Call& call) {
    const uint64_t count = count_;
    entries_[count & mask_] = {call.frame.function, call.ticks, call.frame.stack_bytes,
                               static_cast<uint32_t>(call.depth)};
    store_in_order(count_, count + 1);
  }
  void enter(const Call& call, bool is_resumed);
  void leave(const Call& call, bool has_returned);
  void crash_begins(const Note& note);
  void free_memory();

 private:
  friend class LastOutput;
  friend struct TunedLayout;

  struct Entry {
    const Function* function;
    uint64_t ticks;
    uint32_t stack_bytes;
    uint32_t depth;
  };

  // The arguments of the latest calls are kept by their count, and those of open calls by depth.
  static constexpr size_t kKeptCalls = 1024;
  static constexpr size_t kKeptDepths = 256;
  struct Arguments {
    uint64_t tag;
    size_t bytes;
    char data[kMaxValuesBytes];
  };
  static constexpr size_t kArgumentsBytes = (kKeptCalls + kKeptDepths) * sizeof(Arguments);

  static uint64_t tag_of(const Frame& frame) { return frame.start_ticks + frame.stack_pointer; }
  void keep(size_t place, uint64_t tag, std::string_view data);
  std::string_view text_of(const Trace& trace, const Function& function, size_t place, uint64_t tag,
                           std::span<char, kMaxNameBytes> room) const;
  size_t bytes() const { return (mask_ + 1) * sizeof(Entry); }

  Entry* entries_ = nullptr;
  uint64_t mask_ = 0;
  uint64_t count_ = 0;
  const ThreadCalls* thread_ = nullptr;
  // A copy of the calls up to the latest crash signal, which the calls of its handler cannot
  // overwrite.
  Entry* saved_ = nullptr;
  uint64_t saved_count_ = 0;
  SystemCallLines system_calls_;  // Each is tagged with its entry's place in the count.
  Arguments* arguments_ = nullptr;
  Clock* clock_ = nullptr;
};

class LastOutput : public Output<LastWriter> {
 public:
  using Output::Output;

  bool is_wanted() const { return trace_.options.last_calls != 0; }
  bool prints_on_console() const { return true; }

  bool start(LastWriter& writer, ThreadCalls& thread);
  void end(const Ending& ending);

 private:
  void print_open_calls(const LastWriter& writer, Frames open);
  void print(const LastWriter& writer, bool has_crashed);
};

}  // namespace ftrace
