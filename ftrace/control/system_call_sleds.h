// System calls on glibc, where plans put a sled on each side of the instruction.
#pragma once

namespace ftrace {

// Stores in `host` the stubs that those sleds lead to.
void connect_system_call_sleds();

}  // namespace ftrace
