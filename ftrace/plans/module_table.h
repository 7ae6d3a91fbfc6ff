// Keeps a PlannedModule for each module that the loader has mapped. Only the holder of the
// Controller may use it.
#pragma once

#include "ftrace/base/memory.h"
#include "ftrace/plans/planned_module.h"

namespace ftrace::plans {

class ModuleTable {
 public:
  // Lists only the executable, which is never unloaded.
  void list_executable();
  // The same for the libc.
  void list_libc();
  // Follows the loader's list, which must be settled. With `are_fresh`, the modules that are new
  // have only just been mapped.
  void list_all(bool are_fresh);
  // The libraries may be unmapped from now on, so nothing touches them until they are listed again.
  // With `may_miss_changes`, others may even take their places.
  void let_go_of_libraries(bool may_miss_changes);

  // Visits those that are in place, in the order of loading.
  template <typename Visit>
  void for_each(Visit visit) {
    for (PlannedModule* each = first_; each != nullptr; each = each->next) {
      if (each->is_in_place) visit(*each);
    }
  }
  // The one in which the calling thread has code at this address, or null. Any thread may ask.
  const PlannedModule* around(uintptr_t address) const;
  bool empty() const { return first_ == nullptr; }
  Arena& arena() { return arena_; }

 private:
  PlannedModule* find(const LoadedModule& loaded) const;
  PlannedModule* add(const LoadedModule& loaded);
  std::string_view keep(std::string_view text);

  PlannedModule* first_ = nullptr;
  bool may_have_missed_changes_ = false;
  Arena arena_ = {};
};

}  // namespace ftrace::plans
