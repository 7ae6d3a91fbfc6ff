// The runtime's flags on their way from the tool's command line into another process, where the
// tool's descriptors and terminal mean nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tool/run/flags.h"
#include "tool/system/descriptor.h"

namespace ftrace::attach {

inline constexpr std::string_view kLogFlag = "--ftrace-out=";
inline constexpr std::string_view kRecordFlag = "--ftrace-record=";

// The flags cannot be obeyed.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using run::descriptor_named;
using run::flag_value;

class RuntimeFlags {
 public:
  // Waits for the reader of a log that is a FIFO. Throws Refusal.
  explicit RuntimeFlags(std::vector<std::string> flags);

  // Valid if the tool must write the log itself: to one of its descriptors, its terminal or a FIFO.
  const system::Descriptor& own_log() const { return own_log_; }

  // `flag` is kLogFlag or kRecordFlag. The file is empty if there is none.
  std::string file_of(std::string_view flag) const;
  void redirect(std::string_view flag, const std::string& path);

  bool traces_system_calls() const;
  // A guess at whether the runtime will ask for this module's plan.
  bool may_need_plan(const std::string& path, bool is_executable) const;

  // The flags as one string, in the syntax of the FTRACE variable. `modules` are the files to trace
  // unless the flags name some.
  std::string spelled(const std::vector<std::string>& modules,
                      const std::vector<std::string>& more) const;

 private:
  std::vector<std::string> flags_;
  system::Descriptor own_log_;
};

// Makes a trace add to the files of one that began at this time, in this directory.
std::string inheritance_flag(uint64_t origin_ns, uint64_t origin_ticks, std::string_view directory);

}  // namespace ftrace::attach
