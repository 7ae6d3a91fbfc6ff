// Keeps the unwind table correct at exit sleds. After an epilogue, a compiler's unwind table still
// says that registers are saved in the slots that were popped. An exit sled's call overwrites
// those, so a backtrace or a pthread_exit() from a signal handler would restore rubbish. This marks
// the registers as restored for the length of each exit.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "tool/assembler/function.h"

namespace ftrace::assembler {

class ExitUnwinding {
 public:
  // An exit sled comes next.
  void begin_exit(std::string& output);
  // Every line of the compiler's must pass through here.
  void copy(const Line& line, std::string& output);

 private:
  void end_exit(std::string& output);

  std::set<std::string_view> saved_;  // registers, as the directives name them
  bool is_in_exit_ = false;
  bool has_left_ = false;  // The exit's ret or jump has been copied.
};

}  // namespace ftrace::assembler
