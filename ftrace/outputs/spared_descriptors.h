// Keeps the runtime's descriptors open. A daemon closes every descriptor, and then often drops the
// privileges or changes the root that we would need to reopen ours. So the host makes the program's
// calls of close and close_range skip ours.
#pragma once

#include <cstdint>

namespace ftrace::spared {

// A copy of `fd`, or the error. It takes one of the `room` numbers under the usual limit if it can,
// so that the program's own numbers stay what they were.
long copy_high(int fd, uint32_t room = 16);

// `fd` is open on this file, and is ours until forget().
void add(int fd, uint64_t device, uint64_t inode);
void forget(int fd);

// These may be used from anywhere.

// Whether the program's close(fd) should do nothing. It is true only a limited number of times,
// because the program may go on until the descriptor has left /proc/self/fd.
bool is_spared(int fd);
// The program may be about to put a file of its own at this number.
void doubt(int fd);
// Whether it was added for this file, and has been neither doubted nor closed since.
bool is_undoubted(int fd, uint64_t device, uint64_t inode);
// The close_range system call.
long close_range(uint32_t first, uint32_t last, uint32_t flags);

}  // namespace ftrace::spared
