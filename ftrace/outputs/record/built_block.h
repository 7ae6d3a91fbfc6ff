// A process's or a module's block, put together in memory to be written in one piece.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/base/host.h"
#include "ftrace/base/memory.h"
#include "ftrace/format/recording.h"
#include "ftrace/outputs/probe.h"
#include "ftrace/program/module.h"

namespace ftrace {

class BuiltBlock {
 public:
  // The calling process. It adds the ids, the flags and the command to `fields`.
  BuiltBlock(recording::ProcessBlock fields, std::string_view flags,
             std::string_view command = host.command);
  // It reads nothing of the module's own memory, which may have been unloaded.
  BuiltBlock(uint32_t process, const Module& module, const ProbeTable& probes);

  // Empty if there was no memory.
  std::string_view bytes() const { return {buffer_.begin(), buffer_.size()}; }
  char* data() const { return buffer_.begin(); }

 private:
  void seal(recording::BlockType type, const char* end);

  Scratch<char> buffer_;
};

}  // namespace ftrace
