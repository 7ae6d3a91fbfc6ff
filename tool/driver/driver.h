// ftrace-cc and its kin: they run the compiler with the user's arguments, adding what leaves
// sleds in the code and links the runtime.
#pragma once

#include <string_view>

namespace ftrace::driver {

// `name` is one of kDrivers. Returns only with an error, which it has reported.
int drive(std::string_view name, int argc, char** argv);

}  // namespace ftrace::driver
