// How the tool finds a module's debug file: where GDB would, and then from debuginfod if the user
// has named a server.
#pragma once

#include <elfutils/libdwfl.h>

namespace ftrace::system {

inline constexpr char kDebuginfodVariable[] = "DEBUGINFOD_URLS";

// libdw reads kDebuginfodVariable at each search.
inline Dwfl* begin_debug_file_session() {
  static constexpr Dwfl_Callbacks kCallbacks = {.find_elf = dwfl_build_id_find_elf,
                                                .find_debuginfo = dwfl_standard_find_debuginfo,
                                                .section_address = dwfl_offline_section_address,
                                                .debuginfo_path = nullptr};
  return dwfl_begin(&kCallbacks);
}

}  // namespace ftrace::system
