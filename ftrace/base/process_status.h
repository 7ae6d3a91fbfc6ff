// What the kernel says of a process in /proc/PID/stat.
#pragma once

#include <cstdint>

namespace ftrace {

class ProcessStatus {
 public:
  // Numbered as in proc(5).
  enum Field : uint8_t {
    kParent = 4,
    kThreads = 20,
    kStartTime = 22,
    kCodeStart = 26,
    kCodeEnd = 27,
    kStackStart = 28,
    kDataStart = 45,
    kDataEnd = 46,
    kHeapStart = 47,
    kArgumentsStart = 48,
    kArgumentsEnd = 49,
  };

  // A `pid` of 0 is the calling process. If the file cannot be read, every field is 0.
  explicit ProcessStatus(uint32_t pid);

  uint64_t operator[](Field field) const { return fields_[field]; }
  // As /proc numbers it, which may be in another namespace than ours.
  uint32_t pid() const { return fields_[1]; }

 private:
  uint64_t fields_[kArgumentsEnd + 1] = {};
};

}  // namespace ftrace
