// The user's cache of plans, and the `ftrace` tool that makes them. Only the holder of the
// Controller may use it.
#pragma once

#include <cstdint>

#include "ftrace/base/text.h"

namespace ftrace::plans {

// Copies the variables that these need, because a program may clear or overwrite its own later.
void keep_environment();

// The cached plan of the module whose file is open at `module_fd`. It is negative if there is
// none that can be trusted.
int open_cached(int module_fd, const char* folder, uint64_t request_checksum);
inline int open_cached_plan(int module_fd) { return open_cached(module_fd, "files", 0); }

// Why running the tool might harm the program, or null.
const char* obstacle_to_tool();

enum class ToolResult : uint8_t { kDone, kFailed, kMissing };

// Has the tool write that module's plan to `answer_fd`. The program sees nothing of this: no
// signal, no child to wait for and no descriptor. Unless it returns kDone, `error` has the cause.
ToolResult run_tool(int module_fd, const char* path, int answer_fd, Text& error);
// The same for any command. A null ends the arguments.
ToolResult run_command(const char* const* arguments, int module_fd, int answer_fd, Text& error);

// An empty file in memory, or the error.
int make_memory_file();

}  // namespace ftrace::plans
