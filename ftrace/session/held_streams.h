// A trace keeps a copy of the stderr that it prints on. But whoever reads a pipe or a socket waits
// until every copy is closed, so ours must go when the program's last one does.
#pragma once

namespace ftrace {

// Call it after the program has closed or replaced a descriptor that may be the source of a copy.
// A log ends there, and says so. Later reports go to a file.
void release_held_streams();

}  // namespace ftrace
