// How libgcc's unwinder finds the program's tables.

#include <link.h>
#include <sys/auxv.h>

#include "libc/base/elf.h"
#include "libc/base/program.h"

namespace {

struct FoundObject {
  unsigned long flags;
  const void* start;
  const void* end;
  const void* link_map;
  const void* unwind_table;
};

}  // namespace

// The linker defines these.
extern "C" const char __executable_start[], _end[];

extern "C" int _dl_find_object(const char* address, FoundObject* found) {
  const libc::elf::Segment* table = libc::elf::find_segment(libc::elf::kUnwindTable);
  if (!table || address < __executable_start || address >= _end) return -1;
  *found = {0, __executable_start, _end, nullptr, reinterpret_cast<const void*>(table->address)};
  return 0;
}

// A libgcc that was built for a glibc older than 2.35 asks this way.
int dl_iterate_phdr(int (*visit)(dl_phdr_info*, size_t, void*), void* context) {
  dl_phdr_info program = {0, "",
                          reinterpret_cast<const Elf64_Phdr*>(libc::auxiliary_value(AT_PHDR)),
                          static_cast<Elf64_Half>(libc::auxiliary_value(AT_PHNUM))};
  return visit(&program, sizeof program, context);
}
