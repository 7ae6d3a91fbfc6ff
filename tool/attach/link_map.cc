#include "tool/attach/link_map.h"

#include <link.h>

#include <algorithm>
#include <fstream>

namespace ftrace::attach {
namespace {

constexpr uint32_t kGoBuildIdNote = 4;
constexpr size_t kMostModules = 1 << 16;

bool is_32_bit(const Task& thread) {
  Elf32_Ehdr header = {};
  std::ifstream(thread.path("exe")).read(reinterpret_cast<char*>(&header), sizeof header);
  return header.e_ident[EI_CLASS] == ELFCLASS32;
}

std::optional<LoadedModule::Symbol> first_symbol(const std::vector<LoadedModule>& modules,
                                                 std::string_view name) {
  for (const LoadedModule& module : modules) {
    if (const auto found = module.symbol(name)) return found;
  }
  return std::nullopt;
}

}  // namespace

LinkMap::LinkMap(const Task& thread, const Memory& memory) {
  if (is_32_bit(thread)) throw Unfit("it is a 32-bit program");
  const Mappings mappings(thread);
  const std::vector<LoadedModule> mapped = LoadedModule::all(mappings, memory);
  for (const LoadedModule& module : mapped) {
    if (!module.note("Go", kGoBuildIdNote)) continue;
    throw Unfit(module.path() + " is written in Go, whose stacks have no room for a tracer");
  }
  // A program may have a stale copy of _r_debug, so the loader is known by another name.
  const auto loader = std::ranges::find_if(
      mapped, [](const LoadedModule& each) { return each.symbol("_rtld_global").has_value(); });
  const bool has_interpreter = std::ranges::any_of(
      mapped, [](const LoadedModule& each) { return each.segment(PT_INTERP) != nullptr; });
  if (mapped.empty() || (loader == mapped.end() && has_interpreter && mapped.size() == 1)) {
    throw StillLoading();
  }
  if (loader == mapped.end()) {
    throw Unfit(has_interpreter ? "its C library is not glibc"
                                : "it is linked statically and has no sleds; build it with "
                                  "ftrace-cc or ftrace-c++, or link it dynamically");
  }
  const auto debug =
      memory.read<r_debug>(loader->symbol("_r_debug").value_or(LoadedModule::Symbol{}).address);
  if (debug) follow_list(reinterpret_cast<uint64_t>(debug->r_map), mapped, memory);
  const auto is_unready = [&](const LoadedModule& each) {
    return each.is_being_relocated(mappings);
  };
  const auto libc = std::ranges::find_if(modules_, [](const LoadedModule& each) {
    return each.symbol("gnu_get_libc_version").has_value();
  });
  // The loader relocates itself last.
  if (libc == modules_.end() || is_unready(*libc) || is_unready(*loader)) throw StillLoading();
  glibc_ = {*libc, *loader};
  std::erase_if(modules_, is_unready);
  find_event_room(memory);
}

void LinkMap::follow_list(uint64_t first, const std::vector<LoadedModule>& mapped,
                          const Memory& memory) {
  std::map<uint64_t, const LoadedModule*> by_dynamic;
  for (const LoadedModule& module : mapped) {
    if (const Elf64_Phdr* dynamic = module.segment(PT_DYNAMIC))
      by_dynamic[dynamic->p_vaddr] = &module;
  }
  std::optional<link_map> entry = memory.read<link_map>(first);
  for (size_t i = 0; entry && i < kMostModules; i++) {
    if (const auto found = by_dynamic.extract(reinterpret_cast<uint64_t>(entry->l_ld))) {
      modules_.push_back(*found.mapped());
    }
    entry = memory.read<link_map>(reinterpret_cast<uint64_t>(entry->l_next));
  }
}

// glibc describes its structures to debuggers.
void LinkMap::find_event_room(const Memory& memory) {
  struct Field {
    uint32_t bits;
    uint32_t count;
    uint32_t offset;
  };
  const auto field = [&](std::string_view name) {
    const auto found = libc_symbol(name);
    return found ? memory.read<Field>(found->address) : std::nullopt;
  };
  const std::optional<Field> buffer = field("_thread_db_pthread_eventbuf");
  const std::optional<Field> next = field("_thread_db_pthread_nextevent");
  if (!buffer || !next) throw Unfit("its glibc is older than 2.34");
  if (buffer->offset + buffer->bits / 8 != next->offset || next->bits != 64) {
    throw Unfit("its glibc lays out a thread in a way that this ftrace does not know");
  }
  event_room_ = {buffer->offset, next->offset + sizeof(uint64_t)};
}

std::optional<LoadedModule::Symbol> LinkMap::symbol(std::string_view name) const {
  return first_symbol(modules_, name);
}

std::optional<LoadedModule::Symbol> LinkMap::libc_symbol(std::string_view name) const {
  return first_symbol(glibc_, name);
}

}  // namespace ftrace::attach
