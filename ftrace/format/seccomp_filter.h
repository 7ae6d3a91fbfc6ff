// Whether a seccomp filter may kill a process for a system call that the runtime makes. One that
// only fails the call does no harm: the runtime then says what it could not do.
#pragma once

#include <linux/filter.h>

#include <span>

namespace ftrace {

// The name of the first such call, or null. A trace that is under way, and has seen the filter go
// in, can do without some. The filter need not be valid.
const char* first_lethal_call(std::span<const sock_filter> filter, bool is_under_way);

}  // namespace ftrace
