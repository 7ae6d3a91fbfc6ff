// An executable or a shared library, as its file describes it. Nothing in the file is trusted.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ftrace/base/bytes.h"

namespace ftrace::planner {

// An address in the module as it was linked. Code above 4 GiB is refused.
using Address = uint32_t;

struct Range {
  Address start;
  Address end;

  bool contains(uint64_t address) const { return start <= address && address < end; }
};

// The item of a sorted list of disjoint Ranges that holds the address, or null.
template <typename Item>
const Item* find_range(const std::vector<Item>& items, uint64_t address) {
  const auto after = std::ranges::upper_bound(items, address, {}, &Range::start);
  return after != items.begin() && after[-1].contains(address) ? &after[-1] : nullptr;
}

struct Section {
  std::string_view name;
  Elf64_Shdr header;
  std::string_view bytes;
};

struct Symbol {
  std::string_view name;
  Elf64_Sym entry;

  int type() const { return ELF64_ST_TYPE(entry.st_info); }
  bool is_defined() const { return entry.st_shndx != SHN_UNDEF && entry.st_shndx != SHN_ABS; }
  bool is_function() const {
    return is_defined() && (type() == STT_FUNC || type() == STT_GNU_IFUNC);
  }
};

// A word that the loader fills in.
struct Relocation {
  uint64_t place;
  uint64_t value;  // The address in this module that it may get, or 0.
  std::string_view symbol;
  bool calls_resolver;
};

class ElfModule {
 public:
  static constexpr uint64_t kMaxCodeBytes = 256 << 20;

  // Throws a Refusal unless it is a well-formed x86-64 executable or library, of a size that can be
  // planned.
  explicit ElfModule(std::string_view file);

  std::string_view file() const { return file_; }
  const Elf64_Ehdr& header() const { return header_; }
  bool has_fixed_addresses() const { return header_.e_type == ET_EXEC; }
  bool is_static() const;
  bool has_text_relocations() const;

  // Those of type PT_LOAD, by address.
  std::span<const Elf64_Phdr> loaded() const { return loaded_; }
  const Elf64_Phdr* segment(uint32_t type) const;
  std::string_view contents(const Elf64_Phdr& segment) const;
  // From there to the end of what its segment takes from the file.
  std::string_view bytes_from(uint64_t address) const;
  template <typename T>
  std::optional<T> read(uint64_t address) const {
    const std::string_view bytes = bytes_from(address);
    return bytes.size() >= sizeof(T) ? std::optional(load<T>(bytes.data())) : std::nullopt;
  }

  // Where instructions may be, by address. It is never empty.
  const std::vector<Range>& code() const { return code_; }
  const Section* section(std::string_view name) const;
  std::optional<std::string_view> note(std::string_view owner, uint32_t type) const;
  std::string_view build_id() const { return note("GNU", NT_GNU_BUILD_ID).value_or(""); }

  // The value of this entry of the dynamic section, or 0.
  uint64_t dynamic(int64_t tag) const;
  std::vector<Symbol> dynamic_symbols() const;
  // By place.
  std::vector<Relocation> relocations() const;

 private:
  void read_header();
  void read_segments();
  void read_sections();
  void find_code();
  std::string_view part(uint64_t offset, uint64_t bytes, const char* fault) const;
  std::string_view dynamic_table(int64_t start, int64_t size) const;
  void add_relocations(std::string_view table, std::vector<Relocation>& all) const;
  void add_packed_relocations(std::string_view table, std::vector<Relocation>& all) const;

  std::string_view file_;
  Elf64_Ehdr header_ = {};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Phdr> loaded_;
  std::vector<Section> sections_;
  std::vector<Elf64_Dyn> dynamic_;
  std::vector<Range> code_;
};

// The whole records in these bytes, which need not be aligned.
template <typename Record>
std::vector<Record> records_in(std::string_view bytes) {
  std::vector<Record> records(bytes.size() / sizeof(Record));
  bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
  return records;
}

// Calls `visit(owner, type, descriptor)` for each note.
template <typename Visit>
void for_each_note(std::string_view notes, Visit visit) {
  // Only the properties are padded to 8 bytes, and their sizes include that.
  constexpr uint64_t kAlignment = 4;
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto note = load<Elf64_Nhdr>(notes.data());
    const uint64_t descriptor = round_up(sizeof note + note.n_namesz, kAlignment);
    if (descriptor + note.n_descsz > notes.size()) return;
    const std::string_view owner = notes.substr(sizeof note, note.n_namesz);
    visit(head(owner, owner.find('\0')), note.n_type, notes.substr(descriptor, note.n_descsz));
    notes = tail(notes, round_up(descriptor + note.n_descsz, kAlignment));
  }
}

}  // namespace ftrace::planner
