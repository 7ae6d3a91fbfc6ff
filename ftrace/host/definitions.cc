#include "ftrace/host/definitions.h"

#include <link.h>

#include <algorithm>
#include <string_view>

#include "ftrace/base/bytes.h"

// An executable's DT_DEBUG leads to this, but a library has no such entry.
#pragma weak _r_debug
extern "C" [[gnu::visibility("hidden")]] const Elf64_Dyn ftrace_own_dynamic[] asm("_DYNAMIC");

namespace ftrace {
namespace {

uint32_t gnu_hash(std::string_view name) {
  uint32_t hash = 5381;
  for (const uint8_t byte : name) hash = hash * 33 + byte;
  return hash;
}

uint32_t elf_hash(std::string_view name) {
  uint32_t hash = 0;
  for (const uint8_t byte : name) {
    hash = (hash << 4) + byte;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  return hash;
}

bool is_table(int64_t tag) {
  return tag == DT_SYMTAB || tag == DT_STRTAB || tag == DT_VERSYM || tag == DT_GNU_HASH ||
         tag == DT_HASH;
}

// glibc relocates a dynamic section's entries unless they are read-only, and musl never does. If
// they are relocated, the lowest one less the bias lies near where that section was linked. The
// bias may have wrapped around, or under Valgrind be less than the module's size.
uintptr_t bias_to_add(const link_map& module) {
  constexpr uintptr_t kLargestModule = uintptr_t{1} << 32;
  uintptr_t lowest = UINTPTR_MAX;
  for (const Elf64_Dyn* entry = module.l_ld; entry->d_tag != DT_NULL; entry++) {
    if (is_table(entry->d_tag)) lowest = std::min(lowest, entry->d_un.d_ptr);
  }
  const uintptr_t table = lowest - module.l_addr;
  const uintptr_t section = address_of(module.l_ld) - module.l_addr;
  return std::max(table, section) - std::min(table, section) < kLargestModule ? 0 : module.l_addr;
}

class Exports {
 public:
  explicit Exports(const link_map& module) {
    if (module.l_ld == nullptr) return;
    const uintptr_t bias = bias_to_add(module);
    for (const Elf64_Dyn* entry = module.l_ld; entry->d_tag != DT_NULL; entry++) {
      const uintptr_t table = entry->d_un.d_ptr + bias;
      if (entry->d_tag == DT_SYMTAB) symbols_ = reinterpret_cast<const Elf64_Sym*>(table);
      if (entry->d_tag == DT_STRTAB) names_ = reinterpret_cast<const char*>(table);
      if (entry->d_tag == DT_VERSYM) versions_ = reinterpret_cast<const Elf64_Versym*>(table);
      if (entry->d_tag == DT_GNU_HASH) gnu_table_ = reinterpret_cast<const uint32_t*>(table);
      if (entry->d_tag == DT_HASH) elf_table_ = reinterpret_cast<const uint32_t*>(table);
    }
  }

  const Elf64_Sym* find(std::string_view name) const {
    if (symbols_ == nullptr || names_ == nullptr) return nullptr;
    if (gnu_table_ != nullptr) return find_by_gnu_hash(name);
    if (elf_table_ == nullptr || elf_table_[0] == 0) return nullptr;
    // Two counts, the buckets, and each symbol's successor.
    const uint32_t* buckets = elf_table_ + 2;
    const uint32_t* next = buckets + elf_table_[0];
    for (uint32_t i = buckets[elf_hash(name) % elf_table_[0]]; i != STN_UNDEF; i = next[i]) {
      if (is_named(i, name)) return &symbols_[i];
    }
    return nullptr;
  }

 private:
  // Four counts, a filter, the buckets, and each symbol's hash, which is odd where a chain ends.
  const Elf64_Sym* find_by_gnu_hash(std::string_view name) const {
    const uint32_t bucket_count = gnu_table_[0];
    if (bucket_count == 0) return nullptr;
    const uint32_t* buckets = gnu_table_ + 4 + 2 * size_t{gnu_table_[2]};
    const uint32_t hash = gnu_hash(name);
    for (uint32_t i = buckets[hash % bucket_count]; i != STN_UNDEF; i++) {
      const uint32_t stored = buckets[bucket_count + i - gnu_table_[1]];
      if ((stored | 1) == (hash | 1) && is_named(i, name)) return &symbols_[i];
      if (stored % 2 != 0) break;
    }
    return nullptr;
  }

  bool is_named(uint32_t index, std::string_view name) const {
    constexpr Elf64_Versym kNotDefault = 0x8000;
    const Elf64_Sym& symbol = symbols_[index];
    return symbol.st_value != 0 && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
           (versions_ == nullptr || (versions_[index] & kNotDefault) == 0) &&
           name == names_ + symbol.st_name;
  }

  const Elf64_Sym* symbols_ = nullptr;
  const char* names_ = nullptr;
  const Elf64_Versym* versions_ = nullptr;
  const uint32_t* gnu_table_ = nullptr;
  const uint32_t* elf_table_ = nullptr;
};

// The loader lists the modules in the order in which it searches them.
const link_map* first_module() {
  const r_debug* debug = &_r_debug;
  for (const Elf64_Dyn* entry = ftrace_own_dynamic; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr != 0)
      debug = reinterpret_cast<const r_debug*>(entry->d_un.d_ptr);
  }
  return debug != nullptr ? debug->r_map : nullptr;
}

}  // namespace

void* find_definition(const char* name, Search search) {
  bool has_begun = search != Search::kNext;
  for (const link_map* module = first_module(); module != nullptr; module = module->l_next) {
    const bool is_own = module->l_ld == ftrace_own_dynamic;
    has_begun |= is_own;
    if (!has_begun || (is_own && search != Search::kFirst)) continue;
    const Elf64_Sym* symbol = Exports(*module).find(name);
    if (symbol == nullptr || (symbol->st_shndx == SHN_UNDEF && search != Search::kFirst)) continue;
    const uintptr_t address = module->l_addr + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
               ? reinterpret_cast<void* (*)()>(address)()
               : reinterpret_cast<void*>(address);
  }
  return nullptr;
}

}  // namespace ftrace
