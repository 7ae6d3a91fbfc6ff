#include "ftrace/plans/module_table.h"

#include "ftrace/abi/control.h"
#include "ftrace/base/host.h"
#include "ftrace/program/symbol_files.h"

namespace ftrace::plans {
namespace {

// A library that any release's drivers have linked has the code that looks for the runtime. Its
// constructor has yet to run when the loader tells of it.
bool will_announce_itself(const Image& image) {
  const SymbolTable symbols = image.dynamic_symbols();
  const std::optional<ElfSymbol> import = symbols.find("dl_iterate_phdr");
  if (!import || import->is_defined || !symbols.find("secure_getenv")) return false;
  return std::ranges::any_of(image.segments(), [&](const Elf64_Phdr& segment) {
    const std::string_view bytes = image.bytes_from(image.bias() + segment.p_vaddr, PF_R);
    return segment.p_type == PT_LOAD && bytes.find(kLoadRuntime) != std::string_view::npos;
  });
}

void set_in_place(PlannedModule& module, bool is_in_place) {
  module.is_in_place = is_in_place;
  if (module.link.module != nullptr) module.module->is_linked = is_in_place;
}

}  // namespace

std::string_view ModuleTable::keep(std::string_view text) {
  char* copy = arena_.allocate(text.size() + 1);
  return {copy, copy != nullptr ? store_text(copy, text) : nullptr};
}

PlannedModule* ModuleTable::find(const LoadedModule& loaded) const {
  PlannedModule* each = first_;
  while (each != nullptr && each->link.header != loaded.header) each = each->next;
  if (each == nullptr || loaded.is_executable || !may_have_missed_changes_) return each;
  // The file may have been replaced since, so if there is a build id, only that and the name are
  // compared.
  const Image image(loaded.header);
  const bool is_same = std::string_view(each->link.name) == loaded.name &&
                       (image.build_id().empty()
                            ? each->identity == SymbolFiles(image, loaded.name, false).identity()
                            : each->build_hash == hash_text(image.build_id()));
  return is_same ? each : nullptr;
}

PlannedModule* ModuleTable::add(const LoadedModule& loaded) {
  const Image image(loaded.header);
  const SymbolFiles files(image, loaded.name, loaded.is_executable);
  PlannedModule** at = &first_;
  for (; *at != nullptr; at = &(*at)->next) {
    const PlannedModule& old = **at;
    if (old.link.header == nullptr && old.identity != 0 && old.identity == files.identity() &&
        std::string_view(old.link.name) == loaded.name) {
      break;
    }
  }
  if (*at == nullptr) {
    auto* fresh = arena_.allocate<PlannedModule>();
    if (fresh == nullptr) return nullptr;
    fresh->path = keep(files.path());
    fresh->link.name = keep(loaded.name).data();
    if (fresh->path.data() == nullptr || fresh->link.name == nullptr) return nullptr;
    fresh->identity = files.identity();
    fresh->build_hash = hash_text(image.build_id());
    fresh->link.bytes = sizeof(ModuleLink);
    fresh->link.is_executable = loaded.is_executable;
    fresh->is_loader = loaded.is_loader;
    const bool has_runtime = image.note(kNoteName, kControlBlockNote).has_value();
    // A library cannot find a runtime that the loader does not know of, so its sleds are unusable
    // then.
    const bool is_marked = image.note(kNoteName, plan::kRuntimeCodeNote).has_value();
    fresh->has_sleds = loaded.is_executable ? has_runtime
                                            : !has_runtime && !host.is_unlisted &&
                                                  (is_marked || will_announce_itself(image));
    fresh->ignores_sleds = is_marked && !fresh->has_sleds;
    fresh->is_exempt =
        ((fresh->has_sleds || has_runtime) && !is_marked) || loaded.header == host.vdso;
    *at = fresh;
  }
  PlannedModule& module = **at;
  module.link.header = loaded.header;
  module.image = image;
  module.loaded_start = image.start();
  module.loaded_bytes = image.end() - image.start();
  module.map = loaded.map;
  return &module;
}

const PlannedModule* ModuleTable::around(uintptr_t address) const {
  const PlannedModule* each = first_;
  while (each != nullptr && address - each->loaded_start >= each->loaded_bytes) each = each->next;
  return each;
}

void ModuleTable::list_executable() {
  const LoadedModule loaded = loaded_executable();
  if (loaded.header == nullptr || find(loaded) != nullptr) return;
  if (PlannedModule* module = add(loaded)) set_in_place(*module, true);
}

void ModuleTable::list_libc() {
  const std::optional<LoadedModule> loaded = loaded_libc();
  if (!loaded) return;
  PlannedModule* module = find(*loaded);
  if (module == nullptr) module = add(*loaded);
  if (module == nullptr) return;
  module->is_libc = true;
  set_in_place(*module, true);
}

void ModuleTable::list_all(bool are_fresh) {
  for (PlannedModule* each = first_; each != nullptr; each = each->next) {
    each->is_listed = each->link.is_executable != 0;
  }
  for (LoadedModules all; const LoadedModule* loaded = all.next();) {
    PlannedModule* module = loaded->header != nullptr ? find(*loaded) : nullptr;
    if (module != nullptr) module->is_listed = true;
  }
  for (PlannedModule* each = first_; each != nullptr; each = each->next) {
    if (each->link.header == nullptr) continue;
    each->is_listed ? set_in_place(*each, true) : each->unload();
  }
  may_have_missed_changes_ = false;
  for (LoadedModules all; const LoadedModule* loaded = all.next();) {
    PlannedModule* module =
        loaded->header != nullptr && find(*loaded) == nullptr ? add(*loaded) : nullptr;
    if (module == nullptr) continue;
    module->is_fresh = are_fresh;
    set_in_place(*module, true);
  }
}

void ModuleTable::let_go_of_libraries(bool may_miss_changes) {
  may_have_missed_changes_ |= may_miss_changes;
  for_each([](PlannedModule& module) {
    if (module.link.is_executable == 0 && !module.is_libc) set_in_place(module, false);
  });
}

}  // namespace ftrace::plans
