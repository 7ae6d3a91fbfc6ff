// Serves the page and its questions on the loopback address, to whoever knows the URL.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "tool/view/serve/served_file.h"

namespace ftrace::view {

// With port 0 the system picks one. Calls `ready` with the URL and the port once connections are
// accepted, and then serves until the process ends.
void serve(ServedFile& file, uint16_t port,
           const std::function<void(const std::string&, int)>& ready);

}  // namespace ftrace::view
