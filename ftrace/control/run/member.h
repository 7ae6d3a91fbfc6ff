// This process's part in a run: what it has been told, and its trace. See ftrace/abi/run.h.
#pragma once

#include <span>
#include <string_view>

#include "ftrace/control/run/board.h"
#include "ftrace/control/run/settings.h"

namespace ftrace::run {

struct Member {
  bool is_root() const;

  bool is_in_run;
  bool is_tool;
  Settings settings;
  Board* board;  // It may be null.
};

// It does not change once the program's code runs.
inline constinit Member member = {};

// Takes the run's variables out of the kernel's vectors. Call it before start_runtime(). FTRACE
// stays unless `takes_flags`, for the executable's own runtime. It is false if the process is in no
// run, and has then made no system call.
bool join(std::span<char*> argv, char** environment, bool takes_flags);

// Call it after start_runtime(). Flags on the program's own command line take the run's place.
void begin_trace(bool has_own_flags);

// For the settings. The copy ends with a NUL and is never freed. It is empty if there is no memory.
std::string_view keep(std::string_view text);
void add_flag(std::string_view flag);

}  // namespace ftrace::run
