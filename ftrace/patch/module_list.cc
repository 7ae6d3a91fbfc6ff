#include "ftrace/patch/module_list.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/format/recording.h"
#include "ftrace/patch/discover.h"
#include "ftrace/patch/thunk_block.h"
#include "ftrace/program/symbol_files.h"

namespace ftrace {
namespace {

// One line for each fault.
void describe_faults(const Module& module, const Discovery& found, const Text& problem, Text& out) {
  const Escaped path = {module.path};
  if (!problem.empty()) {
    out << path << " " << problem.view()
        << (module.functions.empty()
                ? ", so no sleds can be found in it\n"
                : "; its functions are named by their offsets, unless it exports them\n");
  } else if (found.corrupt_symbols != 0) {
    out << path << " has a corrupt symbol table: " << found.corrupt_symbols
        << " symbols are left out\n";
  }
  if (found.out_of_memory) out << "there is no memory to trace " << path << "\n";
  if (found.out_of_ids) {
    out << "more than " << recording::kMaxFunctionId << " functions: some in " << path
        << " are not traced\n";
  }
}

// The same file has been loaded again, perhaps at another address.
void move_to(Module& module, const Image& image) {
  const uintptr_t shift = image.bias() - module.image.bias();
  for (Function* function : module.functions) function->address += shift;
  for (Sled& sled : module.sleds) sled.address += shift;
  if (!module.sleds.empty()) std::fill_n(module.hooks, module.functions.size() + 1, Hook{});
  module.image = image;
}

// A module's ModuleLink lies in the module's own memory. So the module is still mapped if that link
// can be read and still points to it.
bool is_mapped(const Module* module) {
  const ModuleLink* link = module->link;
  return link != nullptr &&
         sys::may_hold(address_of(link) + offsetof(ModuleLink, module), load<uint32_t>(&module));
}

}  // namespace

const Function* ModuleList::function_around(uintptr_t address) {
  for (const Module* module = std::atomic_ref(known_).load(); module != nullptr;
       module = module->next) {
    const Function* function = module->function_up_to(address);
    if (function == nullptr) continue;
    if (address - function->address < function->code_bytes && is_mapped(module)) return function;
  }
  return nullptr;
}

void ModuleList::link(ModuleLink& link) {
  link.next = nullptr;
  link.module = nullptr;
  ModuleLink** end = &links_;
  while (*end != nullptr) end = &(*end)->next;
  std::atomic_ref(*end).store(&link);
}

void ModuleList::unlink(ModuleLink& link) {
  ModuleLink** at = &links_;
  while (*at != nullptr && *at != &link) at = &(*at)->next;
  if (*at != nullptr) std::atomic_ref(*at).store(link.next);
  if (link.module != nullptr) link.module->is_linked = false;
}

void ModuleList::update(Text& problem) {
  retire_unloaded();
  for (ModuleLink* link = follow(links_); link != nullptr; link = follow(link->next)) {
    if (link->module != nullptr) continue;
    link->module = read(*link, problem);
    if (link->module == nullptr) continue;
    link->module->link = link;
    link->module->is_linked = true;
    if (host.library_read != nullptr) {
      const bool has_own_libc =
          link->bytes > offsetof(ModuleLink, has_own_libc) && link->has_own_libc != 0;
      host.library_read(link->header, has_own_libc);
    }
  }
}

// A library also leaves the list when the process exits, and other threads may still be running its
// code then.
void ModuleList::retire_unloaded() {
  for (Module* module = known_; module != nullptr; module = module->next) module->is_listed = false;
  for_each([](Module& module) { module.is_listed = true; });
  for (Module* module = known_; module != nullptr; module = module->next) {
    if (module->is_listed || module->link == nullptr || is_mapped(module)) continue;
    module->link = nullptr;
    free_thunks(*module);
  }
}

std::string_view ModuleList::keep(std::string_view text) {
  char* copy = arena_.allocate(text.size());
  return {copy, copy != nullptr ? store_text(copy, text) : nullptr};
}

Module* ModuleList::read(const ModuleLink& link, Text& problem) {
  const Image image(link.header);
  SymbolFiles files(image, link.name, link.is_executable != 0);
  for (Module* module = known_; module != nullptr; module = module->next) {
    if (module->link != nullptr || module->identity == 0 || module->identity != files.identity()) {
      continue;
    }
    move_to(*module, image);
    return module;
  }

  auto* module = arena_.allocate<Module>();
  const std::string_view path = keep(files.path());
  if (module == nullptr || path.data() == nullptr) {
    problem.clear() << "there is no memory to trace " << Escaped{files.path()};
    return nullptr;
  }
  module->image = image;
  module->path = path;
  module->build_id = keep(image.build_id());
  module->identity = files.identity();
  module->may_load_libraries = files.imports("dlopen") || files.imports("dlmopen");
  SymbolTable symbols;
  Message symbols_problem;
  files.read_symbols(symbols, symbols_problem);
  Message warning;
  describe_faults(*module, discover(link, symbols, arena_, last_id_, *module), symbols_problem,
                  warning);
  module->warning = keep(warning.view());
  if (module->warning.size() != warning.view().size()) {
    problem.clear() << head(warning.view(), warning.view().find('\n'));
  }
  module->next = known_;
  std::atomic_ref(known_).store(module);
  return module;
}

Module* ModuleList::add_planned(const ModuleLink& link, std::string_view path,
                                const Scratch<Keyed>& starts, const SymbolTable& symbols,
                                const Text& symbols_problem) {
  auto* module = arena_.allocate<Module>();
  if (module == nullptr) return nullptr;
  module->link = &link;
  module->image = Image(link.header);
  module->path = path;
  module->build_id = keep(module->image.build_id());
  module->may_load_libraries = true;
  module->is_linked = link.is_executable != 0;
  Message warning;
  describe_faults(*module, name_functions(starts, symbols, arena_, last_id_, *module),
                  symbols_problem, warning);
  module->warning = keep(warning.view());
  module->next = known_;
  std::atomic_ref(known_).store(module);
  return module;
}

}  // namespace ftrace
