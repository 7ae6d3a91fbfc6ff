// Reads an ELF file that is in memory as it is on disk. Nothing in it is trusted: every offset and
// size is checked against the file.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ftrace/base/bytes.h"

namespace ftrace {

enum class ElfFault {
  kNone,
  kNotElf,
  kTruncated,
  kBadSections,
  kNoSymbols,
  kBadSymbols,
};

// Completes "the file ...".
const char* describe(ElfFault fault);

struct ElfSymbol {
  const char* name;  // most uses of a symbol never need its length
  uint64_t address;
  uint64_t size;
  bool is_function;
  bool is_indirect;  // An IFUNC: the address is that of its resolver.
  bool is_defined;
  bool is_global;
  bool is_local;
  bool is_file;  // It names the source of the local symbols that follow it.
};

class SymbolTable {
 public:
  SymbolTable() = default;
  SymbolTable(std::string_view entries, std::string_view names)
      : entries_(entries), names_(names) {}

  size_t size() const { return entries_.size() / sizeof(Elf64_Sym); }
  // Nothing if its name lies outside the string table.
  std::optional<ElfSymbol> at(size_t index) const;
  std::optional<ElfSymbol> find(std::string_view name) const;
  uint64_t size_at(size_t index) const { return load<Elf64_Sym>(entry(index)).st_size; }
  const char* entry(size_t index) const { return entries_.data() + index * sizeof(Elf64_Sym); }

  // Linkers list symbols in the order of a hash, so going by address misses the cache twice for
  // each. These start to fetch an entry, and later its name.
  void prefetch(size_t index) const;
  void prefetch_name(size_t index) const;

 private:
  std::string_view entries_;
  std::string_view names_;  // ends with a NUL
};

// The name of a separate debug file, and the CRC-32 of its contents.
struct DebugLink {
  std::string_view name;
  uint32_t crc;
};

class ElfFile {
 public:
  explicit ElfFile(std::string_view bytes);

  // What is wrong with its header or its table of sections.
  ElfFault fault() const { return fault_; }

  // `type` is SHT_SYMTAB or SHT_DYNSYM.
  ElfFault read_symbols(uint32_t type, SymbolTable& table) const;
  std::string_view build_id() const;
  std::optional<DebugLink> debug_link() const;
  bool has_section(std::string_view name) const;

 private:
  ElfFault read_header();
  size_t section_count() const { return sections_.size() / sizeof(Elf64_Shdr); }
  Elf64_Shdr section(size_t index) const;
  std::optional<std::string_view> range(uint64_t offset, uint64_t size) const;
  std::optional<std::string_view> strings(size_t index) const;

  std::string_view bytes_;
  std::string_view sections_;
  size_t section_names_ = 0;
  ElfFault fault_;
};

// The descriptor of the first note with this owner and type, in a note section or segment.
std::optional<std::string_view> find_note(std::string_view notes, uint64_t alignment,
                                          std::string_view owner, uint32_t type);

// As in a debug link.
uint32_t debug_link_crc(std::string_view bytes);

}  // namespace ftrace
