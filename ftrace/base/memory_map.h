// Reads /proc/self/maps, one mapping at a time. If that cannot be read, there are none.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ftrace {

struct Mapping {
  uintptr_t start;
  size_t bytes;
  uint64_t offset;
  uint64_t inode;
  bool is_shared;
};

class MemoryMap {
 public:
  MemoryMap();
  MemoryMap(const MemoryMap&) = delete;
  MemoryMap& operator=(const MemoryMap&) = delete;
  ~MemoryMap();

  // It is valid until the next call, and null at the end.
  const Mapping* next();

 private:
  char get();
  uint64_t number(unsigned base);

  int fd_;
  char last_ = 0;
  size_t size_ = 0;
  size_t at_ = 0;
  Mapping mapping_ = {};
  char buffer_[4096];
};

}  // namespace ftrace
