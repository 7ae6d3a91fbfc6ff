// Builds recordings by hand, so that a test knows every figure and can make any flaw.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ftrace/format/recording.h"
#include "ftrace/format/wait_record.h"

namespace ftrace::test {

// The functions that a Recording names unless told otherwise.
enum Function : uint32_t { kMain = 1, kServe, kHandle, kParse, kLookup, kSleep, kWorker };

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The events of one block. Times are absolute, in ticks. Each call uses 16 bytes of stack.
class Events {
 public:
  using Argument = std::variant<int64_t, uint64_t, std::string>;

  explicit Events(uint64_t start = 0) : start_(start), now_(start) {}

  Events& enter(uint32_t function, uint64_t at);
  Events& exit(uint64_t at);
  Events& call(uint32_t function, uint64_t start, uint64_t end);
  Events& unwind(uint32_t calls, uint64_t at);
  Events& resume(uint32_t function, uint64_t at);
  // These two have the tags that join the parts of a call that yields, as the runtime writes them.
  Events& suspend(recording::CallTag tag, uint64_t at);
  Events& resume(uint32_t function, uint64_t entry, recording::CallTag tag, uint64_t at);
  Events& mark(std::string_view name, const std::vector<Argument>& arguments, uint64_t at);
  Events& stack(recording::StackRecord record, const std::vector<recording::StackFrame>& frames,
                uint64_t at);
  Events& stack(recording::StackReason reason, const std::vector<recording::StackFrame>& frames,
                uint64_t at);
  Events& wait(const recording::WaitRecord& record, uint64_t at);
  Events& control(recording::Control kind, std::string payload);
  Events& raw(std::string_view bytes);

  uint64_t start() const { return start_; }
  const std::string& bytes() const { return bytes_; }

 private:
  // Returns the time since the last event if it fits in `bits`, else writes it out and returns 0.
  uint32_t advance_to(uint64_t at, int bits);

  uint64_t start_;
  uint64_t now_;
  std::string bytes_;
};

std::string marker_payload(std::string_view name, const std::vector<Events::Argument>& arguments);

// Process N has pid 100 * N.
struct ProcessSpec {
  uint32_t serial = 1;
  uint32_t forked_from = 0;
  uint32_t inherited_functions = 0;
  recording::ProcessEnd end = {recording::Ending::kExit, 0, 0};
  std::vector<std::string> command = {"./server", "--port", "80"};
};

struct ModuleSpec {
  uint32_t process = 1;
  uint32_t first_function = kMain;
  std::vector<std::string> names = {"main",   "serve", "handle", "parse",
                                    "lookup", "sleep", "worker"};
  std::string path = "/gone/server";
  std::string build_id = "\x12\x34";
  uint64_t address = 0x1000;  // of every function
};

// Stream N has tid 99 + N.
struct BlockSpec {
  uint32_t stream = 1;
  uint64_t sequence = 1;
  uint32_t process = 1;
  bool live = false;
  std::string thread_name = "server";
  uint32_t flags = 0;
};

class Recording {
 public:
  // One process and one module. A tick is a nanosecond.
  explicit Recording(const ProcessSpec& first_process = {}, const ModuleSpec& first_module = {});

  Recording& process(const ProcessSpec& spec);
  Recording& module(const ModuleSpec& spec);
  Recording& events(const Events& events, const BlockSpec& spec = {});
  Recording& tally(uint32_t function, uint64_t threshold_ns, uint64_t calls);
  Recording& raw(std::string_view bytes);

  std::string bytes() const;
  size_t size() const { return recording::kHeaderBytes + blocks_.size(); }

  recording::FileHeader header = {};
  bool measures_waits = false;  // in the blocks that are added from now on

 private:
  template <typename Fields>
  Recording& block(recording::BlockType type, Fields fields, std::string body);

  std::string blocks_;
};

}  // namespace ftrace::test
