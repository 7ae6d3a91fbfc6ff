// What glibc's loader knows in a process that is to be given a runtime.
#pragma once

#include <stdexcept>

#include "tool/attach/loaded_module.h"

namespace ftrace::attach {

// The process cannot take a runtime. The text completes "cannot trace process N: ...".
class Unfit : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The loader has not done its work yet.
class StillLoading : public Unfit {
 public:
  StillLoading() : Unfit("it has not finished loading its libraries") {}
};

class LinkMap {
 public:
  // Throws Unfit.
  LinkMap(const Task& thread, const Memory& memory);

  // Those of the main namespace that are ready to run, in the loader's order.
  const std::vector<LoadedModule>& modules() const { return modules_; }

  // As the loader would bind it.
  std::optional<LoadedModule::Symbol> symbol(std::string_view name) const;
  // The definition in the libc or the loader, even if another module interposes on it.
  std::optional<LoadedModule::Symbol> libc_symbol(std::string_view name) const;

  // Where in each thread's descriptor glibc has room for a debugger's events, from the thread
  // pointer. The last word is cleared for each new thread, and the others are its creator's.
  struct EventRoom {
    uint64_t start;
    uint64_t end;
  };
  EventRoom event_room() const { return event_room_; }

 private:
  void follow_list(uint64_t first, const std::vector<LoadedModule>& mapped, const Memory& memory);
  void find_event_room(const Memory& memory);

  std::vector<LoadedModule> modules_;
  std::vector<LoadedModule> glibc_;
  EventRoom event_room_ = {};
};

}  // namespace ftrace::attach
