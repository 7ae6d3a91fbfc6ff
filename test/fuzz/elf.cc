// The input is an ELF file, as a module's file or its debug file may be. It also stands for the
// loaded module, so that its symbols are searched for sleds.

#include <algorithm>
#include <cstring>
#include <vector>

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"
#include "ftrace/patch/discover.h"
#include "ftrace/program/elf_file.h"
#include "test/fuzz/fuzzer.h"

// The runtime's pages come from the heap here, where ASan watches their ends.
namespace ftrace::sys {

char* map(size_t bytes) {
  bytes = round_up(bytes, arch::kPageBytes);
  void* memory = bytes != 0 ? std::aligned_alloc(arch::kPageBytes, bytes) : nullptr;
  return memory != nullptr ? static_cast<char*>(std::memset(memory, 0, bytes)) : nullptr;
}

void unmap(const void* memory, size_t /*bytes*/) { std::free(const_cast<void*>(memory)); }

}  // namespace ftrace::sys

namespace ftrace::test {
namespace {

// The loader vouches for a real module's PT_LOAD. Here one covers the file, and the rest are the
// file's own.
std::vector<Elf64_Phdr> segments_of(std::string_view file) {
  std::vector<Elf64_Phdr> segments = {
      {PT_LOAD, PF_R | PF_X, 0, 0, 0, file.size(), file.size(), sizeof(uint64_t)}};
  if (file.size() < sizeof(Elf64_Ehdr)) return segments;
  const auto header = load<Elf64_Ehdr>(file.data());
  std::string_view table = head(tail(file, header.e_phoff), header.e_phnum * sizeof(Elf64_Phdr));
  for (; table.size() >= sizeof(Elf64_Phdr); table.remove_prefix(sizeof(Elf64_Phdr))) {
    const auto segment = load<Elf64_Phdr>(table.data());
    if (segment.p_type != PT_LOAD && segment.p_vaddr % sizeof(uint32_t) == 0) {
      segments.push_back(segment);
    }
  }
  return segments;
}

// Whatever the symbols say, only NOPs may be patched, and no byte twice.
void check_sleds(const Image& image, const SymbolTable& symbols) {
  Arena arena = {};
  Module module = {};
  module.image = image;
  uint32_t last_id = 0;
  discover(ModuleLink{}, symbols, arena, last_id, module);
  uintptr_t free_from = 0;
  for (const Sled& sled : module.sleds) {
    require(has_shape(image.code_from(sled.address), SledShape::kNop));
    require(sled.address >= free_from && sled.owner < module.functions.size());
    free_from = sled.address + kSledBytes;
  }
  arena.free_all();
}

}  // namespace

void fuzz(std::string_view input) {
  const std::vector<Elf64_Phdr> segments = segments_of(input);
  const Image image(address_of(input.data()), segments);
  require(lies_within(image.build_id(), input));
  image.was_loaded_from(input);

  const ElfFile file(input);
  require(*describe(file.fault()) != '\0');
  require(lies_within(file.build_id(), input));
  if (const auto link = file.debug_link()) require(lies_within(link->name, input));
  for (const uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    SymbolTable table;
    if (file.read_symbols(type, table) != ElfFault::kNone) continue;
    for (size_t i = 0; i < table.size(); i++) {
      if (const auto symbol = table.at(i)) require(lies_within(symbol->name, input));
    }
    table.find("main");
    check_sleds(image, table);
  }
}

}  // namespace ftrace::test
