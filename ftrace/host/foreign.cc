// The host in libftrace.so, which an instrumented library loads into a program that we did not
// build. It comes too late to interpose, so it puts its interposers into the GOT of each loaded
// module.

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/system.h"
#include "ftrace/control/services.h"
#include "ftrace/control/startup.h"
#include "ftrace/host/glibc.h"
#include "ftrace/program/image.h"

#define FTRACE_DECLARE_INTERPOSER(name, kind) extern "C" void ftrace_interposer_##name();
FTRACE_INTERPOSED(FTRACE_DECLARE_INTERPOSER)

extern "C" void* __libc_stack_end;

namespace ftrace {
namespace {

#define FTRACE_INTERPOSER(name, kind) ftrace_interposer_##name,
constexpr void (*kInterposers[])() = {FTRACE_INTERPOSED(FTRACE_INTERPOSER)};
void* definitions[glibc::kInterposed];

void* find_definition(const char* name) {
  // An executable that takes a function's address may list its own PLT entry, which leads to us.
  void* found = dlsym(RTLD_DEFAULT, name);
  Dl_info module;
  Elf64_Sym* symbol = nullptr;
  dladdr1(found, &module, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT);
  return symbol != nullptr && symbol->st_shndx != SHN_UNDEF ? found : dlsym(RTLD_NEXT, name);
}

void rebind(const Image& image, uintptr_t slot, uintptr_t target) {
  if (load<uintptr_t>(slot) == target) return;
  const uintptr_t page = round_down(slot, arch::kPageBytes);
  bool is_read_only = false;
  for (const Elf64_Phdr& segment : image.segments()) {
    const uintptr_t start = image.bias() + segment.p_vaddr;
    is_read_only |= segment.p_type == PT_GNU_RELRO && slot >= start &&
                    page < round_down(start + segment.p_memsz, arch::kPageBytes);
  }
  const auto protect = [&](int how) {
    return sys::call(SYS_mprotect, page, arch::kPageBytes, how);
  };
  if (is_read_only && protect(PROT_READ | PROT_WRITE) != 0) return;
  *reinterpret_cast<volatile uintptr_t*>(slot) = target;
  if (is_read_only) protect(PROT_READ);
}

int rebind_module(dl_phdr_info* info, size_t /*size*/, void* /*unused*/) {
  const Image image(info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum});
  uint64_t tags[DT_JMPREL + 1] = {};
  for (const Elf64_Phdr& segment : image.segments()) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (auto* entry = reinterpret_cast<Elf64_Dyn*>(image.bias() + segment.p_vaddr);
         entry->d_tag != DT_NULL; entry++) {
      if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL) tags[entry->d_tag] = entry->d_un.d_val;
    }
  }
  if (tags[DT_SYMTAB] == 0 || tags[DT_STRTAB] == 0) return 0;
  // The loader relocates these entries, unless they are read-only.
  const auto address = [&](int tag) {
    return tags[tag] + (tags[tag] < image.start() ? image.bias() : 0);
  };
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));

  for (const auto& [table, bytes] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
    for (const Elf64_Rela& relocation :
         std::span(reinterpret_cast<const Elf64_Rela*>(address(table)),
                   tags[bytes] / sizeof(Elf64_Rela))) {
      if (!arch::fills_got_slot(ELF64_R_TYPE(relocation.r_info))) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      const std::string_view name = names + symbol.st_name;
      for (size_t index = 0; index < glibc::kInterposed; index++) {
        if (name != glibc::interposed_name(index) || definitions[index] == nullptr) continue;
        rebind(image, image.bias() + relocation.r_offset, address_of(kInterposers[index]));
      }
    }
  }
  return 0;
}

}  // namespace

void* glibc::real_function(size_t index) { return definitions[index]; }

extern "C" [[gnu::visibility("default")]] const Services* ftrace_load_runtime() {
  static std::atomic<bool> has_started;
  if (has_started.exchange(true)) return &runtime_services;
  for (size_t index = 0; index < glibc::kInterposed; index++) {
    definitions[index] = find_definition(glibc::interposed_name(index));
  }
  glibc::connect();
  host.is_foreign = true;
  host.library_added = [] { dl_iterate_phdr(rebind_module, nullptr); };
  host.vdso = reinterpret_cast<Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  host.main_stack_top = address_of(__libc_stack_end);
  start_runtime({{}, environ, getauxval(AT_SECURE) != 0}, nullptr);
  return &runtime_services;
}

}  // namespace ftrace
