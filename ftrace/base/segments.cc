#include "ftrace/base/segments.h"

#include <algorithm>

#include "ftrace/base/bytes.h"

namespace ftrace {

Segments::Segments(const Elf64_Ehdr* header)
    : segments_(reinterpret_cast<const Elf64_Phdr*>(address_of(header) + header->e_phoff),
                header->e_phnum) {
  // The first loaded segment starts with the header.
  bias_ = address_of(header) - start();
}

uintptr_t Segments::start() const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD) return bias_ + segment.p_vaddr - segment.p_offset;
  }
  return 0;
}

uintptr_t Segments::end() const {
  uintptr_t end = 0;
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD) end = std::max(end, bias_ + segment.p_vaddr + segment.p_memsz);
  }
  return end;
}

std::string_view Segments::bytes_from(uintptr_t address, uint32_t flags) const {
  for (const Elf64_Phdr& segment : segments_) {
    const uintptr_t offset = address - bias_ - segment.p_vaddr;
    if (offset < segment.p_filesz && segment.p_type == PT_LOAD &&
        (segment.p_flags & flags) == flags) {
      return {reinterpret_cast<const char*>(address), segment.p_filesz - offset};
    }
  }
  return {};
}

}  // namespace ftrace
