#include "ftrace/program/elf_file.h"

#include "ftrace/base/bytes.h"

namespace ftrace {

const char* describe(ElfFault fault) {
  switch (fault) {
    case ElfFault::kNone:
      return "is sound";
    case ElfFault::kNotElf:
      return "is not a 64-bit ELF file";
    case ElfFault::kTruncated:
      return "is truncated before the end of its symbol table";
    case ElfFault::kBadSections:
      return "has corrupt section headers, which hide its symbol table";
    case ElfFault::kNoSymbols:
      return "is stripped: it has no symbol table and no debug file";
    case ElfFault::kBadSymbols:
      return "has a corrupt symbol table";
  }
  return "";
}

std::optional<ElfSymbol> SymbolTable::at(size_t index) const {
  const auto symbol = load<Elf64_Sym>(entry(index));
  if (symbol.st_name >= names_.size()) return std::nullopt;
  return ElfSymbol{.name = names_.data() + symbol.st_name,
                   .address = symbol.st_value,
                   .size = symbol.st_size,
                   .is_function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC,
                   .is_indirect = ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
                   .is_defined = symbol.st_shndx != SHN_UNDEF,
                   .is_global = ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL,
                   .is_local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL,
                   .is_file = ELF64_ST_TYPE(symbol.st_info) == STT_FILE};
}

void SymbolTable::prefetch(size_t index) const {
  __builtin_prefetch(entry(index));
  __builtin_prefetch(entry(index + 1) - 1);
}

void SymbolTable::prefetch_name(size_t index) const {
  constexpr uintptr_t kLineBytes = 64;
  const uintptr_t name = address_of(names_.data()) + load<Elf64_Sym>(entry(index)).st_name;
  __builtin_prefetch(reinterpret_cast<const void*>(name));
  __builtin_prefetch(reinterpret_cast<const void*>(name + kLineBytes - 1));
}

std::optional<ElfSymbol> SymbolTable::find(std::string_view name) const {
  for (size_t i = 0; i < size(); i++) {
    const std::optional<ElfSymbol> symbol = at(i);
    if (symbol && symbol->name == name) return symbol;
  }
  return std::nullopt;
}

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes), fault_(read_header()) {}

ElfFault ElfFile::read_header() {
  if (!has_prefix(bytes_, ELFMAG "\2\1")) return ElfFault::kNotElf;
  if (bytes_.size() < sizeof(Elf64_Ehdr)) return ElfFault::kTruncated;
  const auto header = load<Elf64_Ehdr>(bytes_.data());
  if (header.e_shoff == 0) return ElfFault::kNone;
  if (header.e_shentsize != sizeof(Elf64_Shdr)) return ElfFault::kBadSections;
  if (!range(header.e_shoff, sizeof(Elf64_Shdr))) return ElfFault::kTruncated;

  // Numbers too large for the header stand in the first section.
  const auto first = load<Elf64_Shdr>(bytes_.data() + header.e_shoff);
  const uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
  section_names_ = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  if (count > UINT32_MAX) return ElfFault::kBadSections;
  const std::optional<std::string_view> table = range(header.e_shoff, count * sizeof(Elf64_Shdr));
  if (!table) return ElfFault::kTruncated;
  sections_ = *table;
  return ElfFault::kNone;
}

Elf64_Shdr ElfFile::section(size_t index) const {
  return load<Elf64_Shdr>(sections_.data() + index * sizeof(Elf64_Shdr));
}

std::optional<std::string_view> ElfFile::range(uint64_t offset, uint64_t size) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset) return std::nullopt;
  return std::string_view(bytes_.data() + offset, size);
}

std::optional<std::string_view> ElfFile::strings(size_t index) const {
  if (index >= section_count()) return std::nullopt;
  const Elf64_Shdr header = section(index);
  const std::optional<std::string_view> text = range(header.sh_offset, header.sh_size);
  if (header.sh_type != SHT_STRTAB || !text || text->empty() || text->back() != '\0') {
    return std::nullopt;
  }
  return text;
}

ElfFault ElfFile::read_symbols(uint32_t type, SymbolTable& table) const {
  if (fault_ != ElfFault::kNone) return fault_;
  for (size_t i = 0; i < section_count(); i++) {
    const Elf64_Shdr header = section(i);
    if (header.sh_type != type) continue;
    const std::optional<std::string_view> entries = range(header.sh_offset, header.sh_size);
    const std::optional<std::string_view> names = strings(header.sh_link);
    if (!entries || !names || header.sh_entsize != sizeof(Elf64_Sym) ||
        header.sh_size % sizeof(Elf64_Sym) != 0) {
      return ElfFault::kBadSymbols;
    }
    table = SymbolTable(*entries, *names);
    return ElfFault::kNone;
  }
  return ElfFault::kNoSymbols;
}

std::string_view ElfFile::build_id() const {
  for (size_t i = 0; i < section_count(); i++) {
    const Elf64_Shdr header = section(i);
    const std::optional<std::string_view> notes = range(header.sh_offset, header.sh_size);
    if (header.sh_type != SHT_NOTE || !notes) continue;
    if (const auto id = find_note(*notes, header.sh_addralign, "GNU", NT_GNU_BUILD_ID)) return *id;
  }
  return {};
}

std::optional<DebugLink> ElfFile::debug_link() const {
  const std::optional<std::string_view> names = strings(section_names_);
  for (size_t i = 0; names && i < section_count(); i++) {
    const Elf64_Shdr header = section(i);
    if (!has_prefix(tail(*names, header.sh_name), bytes_of(".gnu_debuglink"))) continue;
    const std::string_view link = range(header.sh_offset, header.sh_size).value_or("");
    const std::string_view name = head(link, link.find('\0'));
    const std::string_view crc = tail(link, round_up(name.size() + 1, sizeof(uint32_t)));
    if (crc.size() < sizeof(uint32_t)) break;
    return DebugLink{name, load<uint32_t>(crc.data())};
  }
  return std::nullopt;
}

bool ElfFile::has_section(std::string_view name) const {
  const std::optional<std::string_view> names = strings(section_names_);
  for (size_t i = 0; names && i < section_count(); i++) {
    const std::string_view rest = tail(*names, section(i).sh_name);
    if (head(rest, rest.find('\0')) == name) return true;
  }
  return false;
}

std::optional<std::string_view> find_note(std::string_view notes, uint64_t alignment,
                                          std::string_view owner, uint32_t type) {
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto note = load<Elf64_Nhdr>(notes.data());
    // Only the properties are padded to 8 bytes, and mold puts them in one segment with the rest.
    const uint64_t padding = alignment == 8 && note.n_type == NT_GNU_PROPERTY_TYPE_0 ? 8 : 4;
    const uint64_t descriptor = round_up(sizeof note + note.n_namesz, padding);
    if (descriptor + note.n_descsz > notes.size()) break;
    if (note.n_type == type && note.n_namesz == owner.size() + 1 &&
        has_prefix(tail(notes, sizeof note), owner)) {
      return head(tail(notes, descriptor), note.n_descsz);
    }
    notes = tail(notes, round_up(descriptor + note.n_descsz, padding));
  }
  return std::nullopt;
}

uint32_t debug_link_crc(std::string_view bytes) {
  uint32_t table[256];
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0xedb88320 : 0);
    table[byte] = crc;
  }
  uint32_t crc = UINT32_MAX;
  for (const char c : bytes) crc = crc >> 8 ^ table[(crc ^ static_cast<uint8_t>(c)) & 0xff];
  return ~crc;
}

}  // namespace ftrace
