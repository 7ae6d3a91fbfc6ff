// A call's values, such as a system call's arguments and result. They travel as the records of
// ftrace/format/values.h, one after another, and the functions here give them names.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ftrace/format/values.h"
#include "tool/reader/trace/call_sink.h"

namespace ftrace::reader {

struct NamedValue {
  std::string name;  // "arg1" and so on, "result" or "error"
  std::string text;  // Printable. A whole string has lost its quotes and its escapes.
  bool is_integer;   // The text is a decimal number.
};

// The arguments in order, and then the rest.
std::vector<NamedValue> named_values(std::string_view values);
// {"arg1": 3, "result": 0}
std::string json_object(const std::vector<NamedValue>& values);
// SYS_fsync(3</var/db>) = 0
std::string call_text(std::string_view name, std::string_view values);
// The paths, descriptors and socket addresses among a system call's arguments, in one text.
std::string files_named_by(std::string_view name, std::string_view values);

void add_value(std::string& values, uint8_t slot, std::string_view text);
// Adds those that are whole, up to a limit that only a damaged file reaches.
void add_values(std::string& values, std::string_view record);

// Puts a Decoder's values into the frames. To that end it holds each entry back until the next
// event that is neither a value nor a wait.
class ValueGatherer final : public CallSink {
 public:
  explicit ValueGatherer(CallSink& next) : next_(next) {}

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override;
  void values(std::string_view record) override;
  void mark(const Marker& marker) override;
  void gap(const Gap& gap) override;
  void wait(const Wait& wait) override;
  void slow_call() override;

 private:
  void release();

  CallSink& next_;
  std::vector<std::unique_ptr<std::string>> open_;  // null for a frame with no values
  std::optional<Frame> held_;
  std::vector<Wait> held_waits_;
};

}  // namespace ftrace::reader
