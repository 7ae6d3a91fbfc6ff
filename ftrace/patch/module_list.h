// The executable and the instrumented libraries that are loaded now. With tracing off this is only
// a list: no file is read until a session asks for it.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/abi/services.h"
#include "ftrace/base/memory.h"
#include "ftrace/base/sort.h"
#include "ftrace/base/text.h"
#include "ftrace/program/module.h"

namespace ftrace {

class ModuleList {
 public:
  // The loader's lock serialises these two, so they need no lock of ours. Whoever reads the list
  // meanwhile sees it either before or after the change.
  void link(ModuleLink& link);
  void unlink(ModuleLink& link);

  // The function whose code holds this address, or null. It needs no lock.
  const Function* function_around(uintptr_t address);

  // Only one thread at a time may use the rest.

  // Reads the modules that are new, and frees the thunks of those that have been unloaded. If
  // there was no memory to read one, `problem` says so.
  void update(Text& problem);

  // Makes a module that has no sleds, with the functions that name_functions() gives it. Its sleds
  // are for the caller to fill in. Null if there is no memory.
  Module* add_planned(const ModuleLink& link, std::string_view path, const Scratch<Keyed>& starts,
                      const SymbolTable& symbols, const Text& symbols_problem);

  // Visits the loaded modules that have been read: in the order of loading, and then the planned
  // ones.
  template <typename Visit>
  void for_each(Visit visit) {
    for (ModuleLink* link = follow(links_); link != nullptr; link = follow(link->next)) {
      if (link->module != nullptr) visit(*link->module);
    }
    for (Module* module = known_; module != nullptr; module = module->next) {
      if (module->trampolines != nullptr && module->is_linked) visit(*module);
    }
  }

  bool has_library() {
    ModuleLink* link = follow(links_);
    while (link != nullptr && link->is_executable != 0) link = follow(link->next);
    return link != nullptr;
  }
  // The first of all that were ever read, through Module::next.
  const Module* known() const { return known_; }
  uint32_t& last_function_id() { return last_id_; }

 private:
  static ModuleLink* follow(ModuleLink*& pointer) { return std::atomic_ref(pointer).load(); }

  void retire_unloaded();
  Module* read(const ModuleLink& link, Text& problem);
  std::string_view keep(std::string_view text);

  ModuleLink* links_ = nullptr;
  Module* known_ = nullptr;
  Arena arena_ = {};
  uint32_t last_id_ = 0;
};

}  // namespace ftrace
