// The runtime's side of `ftrace attach`.
#pragma once

namespace ftrace {

// Fills in the ControlBlock, after which tools and libraries can find the runtime.
void publish_control_block();

}  // namespace ftrace
