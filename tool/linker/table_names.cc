#include "tool/linker/table_names.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <vector>

#include "ftrace/abi/sled_table.h"

namespace ftrace::linker {
namespace {

constexpr std::string_view kTables[] = {kSledSection, "ftrace_marks", "xray_instr_map",
                                        "xray_fn_idx"};

// Under --start-stop, mold makes the same __start_ and __stop_ symbols of it as of the proper name.
std::string other_name(std::string_view table) {
  std::string name(table);
  name[name.find('_')] = '.';
  return name;
}

template <typename T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string_view string_at(std::string_view strings, size_t offset) {
  strings.remove_prefix(std::min(offset, strings.size()));
  return strings.substr(0, strings.find('\0'));
}

// An object whose sections can grow. Those that do move to the end of the file.
class Object {
 public:
  // One with too many sections for the header to count has none here.
  explicit Object(std::string_view bytes) : bytes_(bytes) {
    if (bytes.size() < sizeof header_ || !bytes.starts_with(ELFMAG)) return;
    std::memcpy(&header_, bytes.data(), sizeof header_);
    const size_t table_bytes = header_.e_shnum * sizeof(Elf64_Shdr);
    if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_type != ET_REL ||
        header_.e_shstrndx >= header_.e_shnum || part(header_.e_shoff, table_bytes).empty()) {
      return;
    }
    sections.resize(header_.e_shnum);
    std::memcpy(sections.data(), &bytes[header_.e_shoff], table_bytes);
  }

  std::string_view name_of(const Elf64_Shdr& section) const {
    const Elf64_Shdr& names = sections[header_.e_shstrndx];
    return string_at(part(names.sh_offset, names.sh_size), section.sh_name);
  }

  // Returns where in the section the addition lies.
  size_t extend(size_t section, std::string_view addition) {
    std::string& added = additions_[section];
    added += addition;
    return sections[section].sh_size + added.size() - addition.size();
  }

  Elf64_Word add_section_name(const std::string& name) {
    return extend(header_.e_shstrndx, name + '\0');
  }

  std::string finish() {
    std::string file(bytes_);
    const auto align = [&] { return file.append(-file.size() % sizeof(uint64_t), '\0').size(); };
    for (const auto& [index, added] : additions_) {
      Elf64_Shdr& section = sections[index];
      const std::string_view old = part(section.sh_offset, section.sh_size);
      section.sh_offset = align();
      section.sh_size += added.size();
      file.append(old).append(added);
    }
    header_.e_shoff = align();
    header_.e_shnum = sections.size();
    for (const Elf64_Shdr& section : sections) file += bytes_of(section);
    return file.replace(0, sizeof header_, bytes_of(header_));
  }

  std::vector<Elf64_Shdr> sections;

 private:
  std::string_view part(size_t offset, size_t size) const {
    const bool fits = offset <= bytes_.size() && size <= bytes_.size() - offset;
    return fits ? bytes_.substr(offset, size) : "";
  }

  std::string_view bytes_;
  Elf64_Ehdr header_ = {};
  std::map<size_t, std::string> additions_;
};

// Other linkers keep a section that has SHF_LINK_ORDER with the code that it describes. mold needs
// a relocation from that code, which in turn needs a symbol.
class Anchors {
 public:
  explicit Anchors(Object& object) : object_(object) {
    for (size_t i = 0; i < object.sections.size(); i++) {
      const Elf64_Shdr& section = object.sections[i];
      if (section.sh_type == SHT_SYMTAB && section.sh_link < object.sections.size()) symbols_ = i;
      if (section.sh_type == SHT_RELA) relocations_[section.sh_info] = i;
    }
  }

  bool are_possible() const { return symbols_ != 0; }

  void add(size_t piece, const std::string& name) {
    Elf64_Sym symbol = {};
    symbol.st_name = object_.extend(object_.sections[symbols_].sh_link, name + '\0');
    symbol.st_info = ELF64_ST_INFO(STB_WEAK, STT_NOTYPE);
    symbol.st_other = STV_HIDDEN;
    symbol.st_shndx = piece;
    const size_t index = object_.extend(symbols_, bytes_of(symbol)) / sizeof symbol;
    const Elf64_Rela relocation = {0, ELF64_R_INFO(index, R_X86_64_NONE), 0};
    object_.extend(relocations_of(object_.sections[piece].sh_link), bytes_of(relocation));
  }

 private:
  size_t relocations_of(Elf64_Word code) {
    const auto [found, is_new] = relocations_.try_emplace(code, object_.sections.size());
    if (is_new) {
      Elf64_Shdr& section = object_.sections.emplace_back();
      section.sh_type = SHT_RELA;
      section.sh_link = symbols_;
      section.sh_info = code;
      section.sh_addralign = alignof(Elf64_Rela);
      section.sh_entsize = sizeof(Elf64_Rela);
    }
    return found->second;
  }

  Object& object_;
  size_t symbols_ = 0;
  std::map<Elf64_Word, size_t> relocations_;  // by the section that they apply to
};

}  // namespace

std::optional<std::string> TableRenamer::rename(std::string_view bytes) {
  Object object(bytes);
  Anchors anchors(object);
  std::map<std::string_view, Elf64_Word> names;
  for (size_t i = 0, count = object.sections.size(); i < count && anchors.are_possible(); i++) {
    const std::string_view name = object.name_of(object.sections[i]);
    if (std::ranges::count(kTables, name) == 0) continue;
    if (!names.contains(name)) names[name] = object.add_section_name(other_name(name));
    object.sections[i].sh_name = names[name];
    if ((object.sections[i].sh_flags & SHF_LINK_ORDER) != 0)
      anchors.add(i, ".Lftrace_piece" + std::to_string(symbols_++));
  }
  if (names.empty() || object.sections.size() >= SHN_LORESERVE) return std::nullopt;
  return object.finish();
}

bool restore_table_names(const std::string& output) {
  std::fstream file(output, std::ios::in | std::ios::out | std::ios::binary);
  const auto read = [&](uint64_t offset, void* place, size_t bytes) {
    file.seekg(static_cast<std::streamoff>(offset));
    return file.read(static_cast<char*>(place), static_cast<std::streamsize>(bytes)).good();
  };
  Elf64_Ehdr header = {};
  // An output such as /dev/null is of no use to anyone.
  if (!read(0, &header, sizeof header)) return file.is_open();
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  if (header.e_shstrndx >= sections.size() ||
      !read(header.e_shoff, sections.data(), sections.size() * sizeof(Elf64_Shdr))) {
    return false;
  }
  const Elf64_Shdr& table_of_names = sections[header.e_shstrndx];
  std::string names(table_of_names.sh_size, '\0');
  if (!read(table_of_names.sh_offset, names.data(), names.size())) return false;

  std::set<std::string_view> found;
  for (const Elf64_Shdr& section : sections) {
    const std::string_view name = string_at(names, section.sh_name);
    for (const std::string_view table : kTables) {
      if (name != table && name != other_name(table)) continue;
      if (!found.insert(table).second) return false;
      file.seekp(static_cast<std::streamoff>(table_of_names.sh_offset + section.sh_name)) << table;
    }
  }
  return file.flush().good();
}

}  // namespace ftrace::linker
