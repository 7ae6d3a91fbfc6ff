// Where the `ftrace` tool's parts lie, and the user's caches.
#pragma once

#include <filesystem>

namespace ftrace::system {

// bin/ftrace only serves `ftrace run`, and leaves all else to this program.
inline constexpr char kWholeTool[] = "ftrace";
inline constexpr char kRuntimeLibrary[] = "libftrace.so";

// The lib/ftrace/ that has those two, as either program finds it.
std::filesystem::path tool_folder();

// $XDG_CACHE_HOME or $HOME/.cache, or empty if neither is set.
std::filesystem::path cache_home();

}  // namespace ftrace::system
