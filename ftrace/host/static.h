// Start-up in a static executable on the system's libc.
#pragma once

namespace ftrace {

// To be called once there is TLS, before the constructors. Only the first call counts.
void start_static_program(char** environment);

}  // namespace ftrace
