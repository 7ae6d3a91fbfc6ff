#include "ftrace/base/memory_map.h"

#include <fcntl.h>

#include <algorithm>

#include "ftrace/base/system.h"

namespace ftrace {

MemoryMap::MemoryMap() : fd_(sys::open("/proc/self/maps", O_RDONLY)) {}

MemoryMap::~MemoryMap() {
  if (fd_ >= 0) sys::close(fd_);
}

// NUL at the end.
char MemoryMap::get() {
  if (at_ == size_) {
    size_ = std::max(sys::call_to_the_end(SYS_read, fd_, buffer_, sizeof buffer_), 0L);
    at_ = 0;
  }
  return last_ = at_ < size_ ? buffer_[at_++] : '\0';
}

// It also takes the character that ends the number.
uint64_t MemoryMap::number(unsigned base) {
  for (uint64_t value = 0;;) {
    const char next = get();
    const unsigned digit = next >= 'a' ? next - 'a' + 10 : next <= '9' ? next - '0' : base;
    if (digit >= base) return value;
    value = value * base + digit;
  }
}

// A line is: START-END rwxp OFFSET MAJOR:MINOR INODE PATH
const Mapping* MemoryMap::next() {
  mapping_.start = number(16);
  mapping_.bytes = number(16) - mapping_.start;
  mapping_.is_shared = false;
  while (get() > ' ') mapping_.is_shared |= last_ == 's';
  mapping_.offset = number(16);
  number(16);
  number(16);
  mapping_.inode = number(10);
  while (last_ != '\n' && last_ != '\0') get();
  return last_ == '\n' ? &mapping_ : nullptr;
}

}  // namespace ftrace
