// An executable or library that the runtime has read: its functions, its sleds and their state.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "ftrace/abi/control.h"
#include "ftrace/abi/services.h"
#include "ftrace/arch/code.h"
#include "ftrace/program/function.h"
#include "ftrace/program/image.h"

namespace ftrace {

struct Sled {
  bool is_tail() const { return kind == SledKind::kTail || kind == SledKind::kBriefTail; }

  uintptr_t address;
  // The index of its function. For a marker, the distance to the code that logs it, as an int32.
  uint32_t owner;
  SledKind kind : 8;  // This is not set for a marker.
  SledShape shape;
};

struct Thunks;

// Which of one function's sleds are on, or of a module's markers.
struct Hook {
  // kResting has the same sleds as kLandings. It is for a function that --ftrace-budget has dropped
  // from a plan, and may give back.
  enum Part : uint8_t { kAll, kAllButEntry, kLandings, kReturnsAndLandings, kResting };

  bool covers(SledKind kind) const {
    if (part == kAll || kind == SledKind::kLanding) return true;
    return part == kAllButEntry ? kind != SledKind::kEntry
                                : part == kReturnsAndLandings && kind == SledKind::kReturn;
  }
  void note(const Sled& sled) {
    has_return |= sled.kind == SledKind::kReturn;
    has_tail_jump |= sled.is_tail();
  }

  const Thunks* thunks;  // Where they lead. It is null while they are all NOPs.
  Part part;
  bool is_pending;  // The code has yet to be changed to match.
  bool has_return;
  bool has_tail_jump;
  // Under a budget: a traced call has jumped to it, and has no return site to end at.
  bool is_awaited;
};

// The state of a module's return sites. See patch/return_sites.h.
struct ReturnSites {
  bool covers(uintptr_t address) const { return address - code_start < code_bytes; }

  // Its sites and the entries of its functions lie in this range.
  uintptr_t code_start;
  size_t code_bytes;
  uintptr_t stub;
  const ReturnSites* next;
  bool is_listed;
};

// A module is never freed. It serves again if its file is loaded again, at any address.
struct Module {
  // The function that starts at `address`, or null.
  const Function* function_at(uintptr_t address) const;
  // The last function that starts at or before `address`, or null.
  const Function* function_up_to(uintptr_t address) const;
  size_t index_of(const Function& function) const { return function.id - functions.front()->id; }
  Hook& hook_of(const Function& function) const { return hooks[index_of(function)]; }
  // The memory that holds its sleds.
  const Image& sled_image() const { return trampolines != nullptr ? *trampolines : image; }

  // These stay valid after the module has been unloaded.
  std::string_view path;
  std::string_view build_id;
  std::string_view warning;        // What was wrong with its file. Each session reports it.
  uint64_t identity;               // As SymbolFiles gives it.
  std::span<Function*> functions;  // In order of address, and so of id.
  bool may_load_libraries;
  uint32_t
      prepared_for[kMaxTraces];  // The serial number of the session in each slot that knows it.
  Module* next;

  const ModuleLink* link;  // Null once the module is known to be unloaded.
  bool is_listed;          // Its link was in the list when that was last read.
  // It is cleared before the module is unloaded, so a thread that runs its code can trust it.
  std::atomic<bool> is_linked;
  Image image;
  std::span<Sled> sleds;
  Hook* hooks;  // One for each function, and then one for the markers.
  Thunks* thunks;
  ReturnSites return_sites;

  // The rest is for a module that is traced through a plan. Its link is in no list.
  const Image* trampolines;
  long patch_error;
  bool is_beside_sleds;  // Another Module has the same file's functions that have sleds.
  bool is_unreached;     // No window has led into the trampolines yet, so no thread is in them.
  SymbolTable symbols;   // Empty if its functions are named as in its files.
};

}  // namespace ftrace
