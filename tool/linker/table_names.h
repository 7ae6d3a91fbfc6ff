// mold never collects a section whose name is a C identifier, and so keeps every function that one
// of the sled tables lists. It is therefore given copies of the objects in which the tables have
// other names, and the output gets the proper names back.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ftrace::linker {

// The drivers name the real linker to the wrapper in this.
inline constexpr char kLinkerVariable[] = "FTRACE_LINKER";

class TableRenamer {
 public:
  // The relocatable object with its tables renamed. Nothing if it has none, or is no such object.
  std::optional<std::string> rename(std::string_view object);

 private:
  size_t symbols_ = 0;  // How many have been added to all objects.
};

// False if some input has brought a table under its proper name beside a renamed one. The runtime
// would then find only a part of that table.
bool restore_table_names(const std::string& output);

}  // namespace ftrace::linker
