// The process to attach to: its threads and its memory.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "tool/attach/task.h"
#include "tool/system/descriptor.h"

namespace ftrace::attach {

// The threads of process `pid` that run its code. The main thread may have ended before the rest.
std::vector<Task> threads_of(pid_t pid);

// No thread of the process is left. One that execs is out of sight for a moment, but counts.
bool has_ended(pid_t pid);

// Says that we may not debug `thread`, and the likely reason.
std::runtime_error lack_of_rights(const Task& thread);

// The address space that a process had when this was made. Once the process ends or execs, every
// access fails, so a new program or a reused process id is never taken for the old one.
class Memory {
 public:
  // Throws if the rights are lacking.
  explicit Memory(const Task& thread);

  bool lives() const;

  // These ignore the protection of the pages.
  bool read(uint64_t address, void* bytes, size_t size) const;
  bool write(uint64_t address, const void* bytes, size_t size) const;

  template <class T>
  bool write(uint64_t address, const T& value) const {
    return write(address, &value, sizeof value);
  }

  template <class T>
  std::optional<T> read(uint64_t address) const {
    T value;
    return read(address, &value, sizeof value) ? std::optional(value) : std::nullopt;
  }

 private:
  system::Descriptor file_;
};

// Unlike Memory, this respects a guard page.
bool write_to_stack(const Task& thread, uint64_t address, std::string_view bytes);

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  uint64_t inode = 0;
  std::string rights;  // such as "r-xp"
  std::string path;

  bool is_writable() const { return rights[1] == 'w'; }
  bool is_executable() const { return rights[2] == 'x'; }
};

class Mappings {
 public:
  explicit Mappings(const Task& thread);

  const std::vector<Mapping>& all() const { return all_; }
  // Null if nothing is mapped there.
  const Mapping* at(uint64_t address) const;
  bool is_code(uint64_t address) const;

 private:
  std::vector<Mapping> all_;
};

}  // namespace ftrace::attach
