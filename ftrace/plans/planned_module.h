// A loaded module, with its plan once that is wanted. If it has sleds, the plan is for the rest of
// its code. Only the holder of the Controller may use one. It is never freed, and serves again if
// its file is loaded again.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "ftrace/base/sort.h"
#include "ftrace/patch/module_list.h"
#include "ftrace/plans/bridges.h"
#include "ftrace/plans/loader.h"
#include "ftrace/plans/plan_file.h"
#include "ftrace/plans/tool.h"
#include "ftrace/session/session.h"

namespace ftrace::plans {

// The state of one unit's windows.
struct UnitState {
  bool is_in : 1;
  // They were written with no tool attached. They stay, because it may be impossible to write them
  // again.
  bool is_for_good : 1;
  bool is_unfit : 1;  // The code is not as it is in the file.
  bool is_changing : 1;
  bool is_wanted : 1;  // While it is changing: whether they are to be in.
  // They are out for a budget's sake, but for those of its return sites and landings.
  bool is_resting : 1;
  bool is_needed_for_site : 1;  // They stay in until the budget's next review.
};

struct PlannedModule {
  bool has_plan() const { return states != nullptr; }
  // `visit` takes each unit, its state, and its function's Hook or null.
  template <typename Visit>
  void for_each_unit(Visit visit) const {
    UnitState* state = states;
    size_t function = 0;
    for (const plan::Unit& unit : plan.units()) {
      const bool has_hook = (unit.flags & plan::Unit::kHasEntry) != 0 && link.module != nullptr &&
                            function < module->functions.size();
      visit(unit, *state++, has_hook ? &module->hooks[function++] : nullptr);
    }
  }
  // Completes "cannot trace ...".
  void put_name(Text& text) const {
    text << (has_sleds ? "the code that has no sleds in " : "") << Escaped{path};
  }

  // Gets its plan, as `session` would, and maps that near it. Unless it returns kDone, `problem`
  // has the cause.
  ToolResult load_plan(Session& session, Arena& arena, Text& problem);
  // Makes `module`, or moves it to where the file is now. Functions are named from the sorted
  // `imports` where possible. False if there is no memory.
  bool make_module(ModuleList& modules, const Scratch<Keyed>& imports, Arena& arena);
  // Takes the copy-on-write faults of its code ahead of time, when every page is about to be
  // written.
  void copy_pages_ahead() const;
  // From now on a thread may be in the trampolines.
  void note_reached() {
    has_been_reached = true;
    if (link.module != nullptr) module->is_unreached = false;
  }
  // The loader has unmapped it.
  void unload();

  // What stays the same when the file is loaded again.
  std::string_view path;
  uint64_t identity;  // As SymbolFiles gives it.
  uint64_t build_hash;
  Module* module;            // Null until some session wants its functions.
  uint64_t module_checksum;  // Of the plan that `module` was made from.
  std::span<UnitState> room_for_states;
  uint32_t known_to[kMaxTraces];  // The session in each slot that has tried to get the plan.
  PlannedModule* next;

  ModuleLink link;  // Its header is null while it is not loaded.
  Image image;
  // Where that lies, for any thread to read. The size is 0 while it is not loaded.
  uintptr_t loaded_start;
  std::atomic<size_t> loaded_bytes;
  const link_map* map;
  bool is_loader;
  bool is_libc;  // It is the one that came with the program, and so is never unloaded.
  bool has_sleds;
  bool ignores_sleds;  // It has sleds, but cannot find this runtime.
  bool is_exempt;      // It is libftrace.so or the vDSO, or an earlier release has linked it.
  bool is_in_place;    // It cannot be unmapped without our hearing of it.
  bool is_fresh;       // The loader has only just mapped it, so no thread can be running in it.
  bool is_listed;

  Plan plan;
  Elf64_Phdr plan_segment;
  Image trampolines;
  UnitState* states;  // One for each unit.
  bool has_changes;
  long write_error;
  uint64_t failed_sessions;  // Identifies the sessions that have been told of such an error.
  bool has_been_reached;
  // These four are for resting.h. Any thread may read the first.
  std::atomic<bool> is_sheltered;
  bool has_windows_out;
  bool do_sites_match;  // Each return site's window is in only if its sled is on.
  bool may_move;
  // What its return sites call, or 0 while none is on. Any thread may read these two.
  std::atomic<uintptr_t> return_site_stub;
  const PlannedModule* next_with_sites;
  bool has_had_sites;
  Bridges bridges;
  uintptr_t system_call_stubs[2];  // As its trampolines reach them, once they are needed.
  // The session in each slot that has been told of the system calls that have no sleds.
  uint32_t system_calls_known_to[kMaxTraces];

 private:
  const char* read_plan(int fd, uint64_t module_bytes);
  void free_plan();
  bool list_sleds(Arena& arena);
};

}  // namespace ftrace::plans
