#include "tool/attach/loaded_module.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "ftrace/arch/cpu.h"

namespace ftrace::attach {
namespace {

using arch::kPageBytes;
// These bound the work on a damaged module.
constexpr uint64_t kMostSegmentBytes = 1 << 20;
constexpr int kLongestChain = 1 << 12;

uint32_t gnu_hash(std::string_view name) {
  uint32_t hash = 5381;
  for (const unsigned char c : name) hash = hash * 33 + c;
  return hash;
}

uint32_t elf_hash(std::string_view name) {
  uint32_t hash = 0;
  for (const unsigned char c : name) {
    hash = (hash << 4) + c;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  return hash;
}

}  // namespace

std::vector<LoadedModule> LoadedModule::all(const Mappings& mappings, const Memory& memory) {
  std::vector<LoadedModule> modules;
  for (const Mapping& mapping : mappings.all()) {
    // Modules are mapped privately. That leaves out devices, where a read can have effects. A
    // runtime that a tool has put there has no file.
    const bool may_start_module =
        mapping.offset == 0 && mapping.rights[0] == 'r' && mapping.rights[3] == 'p' &&
        (mapping.path.starts_with('/') || (mapping.path.empty() && mapping.is_executable()));
    if (!may_start_module) continue;
    LoadedModule module(memory, mapping);
    if (module.read_segments(mappings)) modules.push_back(std::move(module));
  }
  return modules;
}

// A module's file may also be mapped as plain data, and then none of it is executable.
bool LoadedModule::read_segments(const Mappings& mappings) {
  const auto header = memory_->read<Elf64_Ehdr>(header_);
  if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64) {
    return false;
  }
  segments_.resize(header->e_phnum);
  if (!memory_->read(header_ + header->e_phoff, segments_.data(),
                     std::span(segments_).size_bytes())) {
    return false;
  }
  const Elf64_Phdr* first = segment(PT_LOAD);
  if (first == nullptr) return false;
  bias_ = header_ - (first->p_vaddr - first->p_offset);
  bool has_code = false;
  for (Elf64_Phdr& each : segments_) {
    each.p_vaddr += bias_;
    if (each.p_type != PT_LOAD || each.p_memsz == 0) continue;
    if (mappings.at(each.p_vaddr + each.p_memsz - 1) == nullptr) return false;
    has_code |= (each.p_flags & PF_X) != 0 && mappings.is_code(each.p_vaddr);
  }
  if (const Elf64_Phdr* dynamic = segment(PT_DYNAMIC); dynamic != nullptr && has_code) {
    std::vector<Elf64_Dyn> entries(std::min(dynamic->p_memsz, kMostSegmentBytes) /
                                   sizeof(Elf64_Dyn));
    memory_->read(dynamic->p_vaddr, entries.data(), std::span(entries).size_bytes());
    for (const Elf64_Dyn& entry : entries) {
      if (entry.d_tag == DT_NULL) break;
      dynamic_[entry.d_tag] = entry.d_un.d_val;
    }
  }
  return has_code;
}

const Elf64_Phdr* LoadedModule::segment(uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found != segments_.end() ? &*found : nullptr;
}

std::optional<uint64_t> LoadedModule::note(std::string_view owner, uint32_t type) const {
  for (const Elf64_Phdr& each : segments_) {
    if (each.p_type != PT_NOTE) continue;
    std::string notes(std::min(each.p_filesz, kMostSegmentBytes), '\0');
    if (!memory_->read(each.p_vaddr, notes.data(), notes.size())) continue;
    // The name is padded with NULs, and Go counts the padding.
    std::string name(owner);
    name.resize((owner.size() + 4) & -4);
    // Linkers put notes of different alignments in one segment, so the sizes cannot be followed.
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) + name.size() <= notes.size(); at += 4) {
      Elf64_Nhdr header;
      memcpy(&header, &notes[at], sizeof header);
      if (header.n_type == type && header.n_namesz > owner.size() &&
          header.n_namesz <= name.size() &&
          notes.compare(at + sizeof header, name.size(), name) == 0) {
        return each.p_vaddr + at + sizeof header + name.size();
      }
    }
  }
  return std::nullopt;
}

// The loader relocates these entries, unless they are read-only.
uint64_t LoadedModule::table(int64_t tag) const {
  const auto found = dynamic_.find(tag);
  return found == dynamic_.end() ? 0 : found->second + (found->second < header_ ? bias_ : 0);
}

std::optional<LoadedModule::Symbol> LoadedModule::symbol(std::string_view name) const {
  const auto word = [&](uint64_t table, uint64_t index) {
    return memory_->read<uint32_t>(table + index * sizeof(uint32_t)).value_or(0);
  };
  const uint64_t gnu = table(DT_GNU_HASH);
  const uint64_t hashes = gnu != 0 ? gnu : table(DT_HASH);
  const uint64_t bucket_count = hashes != 0 ? word(hashes, 0) : 0;
  if (bucket_count == 0) return std::nullopt;
  // A GNU table is four words, a filter, the buckets, and a word for each hashed symbol, which is
  // odd at the end of a chain. The older kind is two words, the buckets, and each symbol's next.
  const uint64_t buckets = gnu != 0 ? 4 + 2 * uint64_t{word(gnu, 2)} : 2;
  const uint64_t chains = buckets + bucket_count - (gnu != 0 ? word(gnu, 1) : 0);
  uint32_t index =
      word(hashes, buckets + (gnu != 0 ? gnu_hash(name) : elf_hash(name)) % bucket_count);
  for (int i = 0; index != 0 && i < kLongestChain; i++) {
    if (const std::optional<Symbol> found = symbol_if_named(index, name)) return found;
    const uint32_t link = word(hashes, chains + index);
    index = gnu == 0 ? link : link % 2 == 0 ? index + 1 : 0;
  }
  return std::nullopt;
}

std::optional<LoadedModule::Symbol> LoadedModule::symbol_if_named(uint32_t index,
                                                                  std::string_view name) const {
  constexpr uint16_t kNotDefault = 0x8000;
  const auto entry = memory_->read<Elf64_Sym>(table(DT_SYMTAB) + index * sizeof(Elf64_Sym));
  if (!entry || entry->st_shndx == SHN_UNDEF) return std::nullopt;
  std::string found(name.size() + 1, '\0');
  if (!memory_->read(table(DT_STRTAB) + entry->st_name, found.data(), found.size()) ||
      !found.starts_with(name) || found.back() != '\0') {
    return std::nullopt;
  }
  const uint64_t versions = table(DT_VERSYM);
  if (versions != 0 && (memory_->read<uint16_t>(versions + index * sizeof(uint16_t)).value_or(0) &
                        kNotDefault) != 0) {
    return std::nullopt;
  }
  return Symbol{bias_ + entry->st_value, static_cast<unsigned char>(ELF64_ST_TYPE(entry->st_info))};
}

bool LoadedModule::holds(uint64_t address, uint64_t bytes, std::string_view text) const {
  std::string piece;
  for (uint64_t done = 0; done < bytes; done += kMostSegmentBytes) {
    piece.resize(std::min(bytes - done, kMostSegmentBytes + text.size()));
    if (!memory_->read(address + done, piece.data(), piece.size())) return false;
    if (piece.find(text) != piece.npos) return true;
  }
  return false;
}

bool LoadedModule::names_symbol(std::string_view name) const {
  const auto bytes = dynamic_.find(DT_STRSZ);
  return bytes != dynamic_.end() &&
         holds(table(DT_STRTAB), bytes->second, std::string(name) + '\0');
}

bool LoadedModule::holds_text(std::string_view text) const {
  return std::ranges::any_of(segments_, [&](const Elf64_Phdr& each) {
    return each.p_type == PT_LOAD && (each.p_flags & PF_W) == 0 &&
           holds(each.p_vaddr, each.p_filesz, text);
  });
}

bool LoadedModule::is_being_relocated(const Mappings& mappings) const {
  const Elf64_Phdr* relro = segment(PT_GNU_RELRO);
  if (relro == nullptr) return false;
  const uint64_t start = relro->p_vaddr & -kPageBytes;
  const Mapping* mapping = mappings.at(start);
  return start < ((relro->p_vaddr + relro->p_memsz) & -kPageBytes) &&
         (mapping == nullptr || mapping->is_writable());
}

}  // namespace ftrace::attach
