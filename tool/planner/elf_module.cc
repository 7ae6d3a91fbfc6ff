#include "tool/planner/elf_module.h"

#include "ftrace/abi/plan.h"
#include "tool/planner/refusal.h"

namespace ftrace::planner {
namespace {

constexpr int64_t kPackedRelocationsSize = 35;  // DT_RELRSZ
constexpr int64_t kPackedRelocations = 36;      // DT_RELR
constexpr size_t kLongestName = 4096;

std::string_view string_at(std::string_view strings, uint64_t offset) {
  const std::string_view rest = head(tail(strings, offset), kLongestName);
  return head(rest, rest.find('\0'));
}

}  // namespace

ElfModule::ElfModule(std::string_view file) : file_(file) {
  read_header();
  read_segments();
  read_sections();
  find_code();
}

std::string_view ElfModule::part(uint64_t offset, uint64_t bytes, const char* fault) const {
  if (bytes == 0) return {};
  if (offset > file_.size() || bytes > file_.size() - offset) refuse_malformed(fault);
  return file_.substr(offset, bytes);
}

void ElfModule::read_header() {
  if (file_.starts_with("#!")) throw Refusal("is a script, not an ELF file");
  if (!file_.starts_with(ELFMAG)) throw Refusal("is not an ELF file");
  if (file_.size() > EI_CLASS && file_[EI_CLASS] == ELFCLASS32) throw Refusal("has 32-bit code");
  header_ = load<Elf64_Ehdr>(part(0, sizeof header_, "its header is cut short").data());
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB ||
      header_.e_machine != EM_X86_64) {
    throw Refusal("is not for x86-64");
  }
  if (header_.e_type != ET_EXEC && header_.e_type != ET_DYN)
    throw Refusal("is neither an executable nor a shared library");
}

void ElfModule::read_segments() {
  if (header_.e_phentsize != sizeof(Elf64_Phdr)) refuse_malformed("its segments have an odd size");
  segments_ = records_in<Elf64_Phdr>(part(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr),
                                          "its table of segments lies past its end"));
  uint64_t free_from = 0;
  uint64_t loaded_bytes = 0;
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_LOAD) continue;
    loaded_bytes += contents(segment).size();
    if (segment.p_vaddr < free_from || segment.p_filesz > segment.p_memsz ||
        segment.p_memsz > UINT64_MAX - segment.p_vaddr || loaded_bytes > 2 * file_.size()) {
      refuse_malformed("its segments overlap");
    }
    free_from = segment.p_vaddr + segment.p_memsz;
    loaded_.push_back(segment);
  }
  if (const Elf64_Phdr* found = segment(PT_DYNAMIC)) {
    dynamic_ = records_in<Elf64_Dyn>(contents(*found));
    dynamic_.erase(std::ranges::find(dynamic_, DT_NULL, &Elf64_Dyn::d_tag), dynamic_.end());
  }
}

void ElfModule::read_sections() {
  if (header_.e_shoff == 0 || header_.e_shnum == 0) return;
  if (header_.e_shentsize != sizeof(Elf64_Shdr)) refuse_malformed("its sections have an odd size");
  for (const Elf64_Shdr& header :
       records_in<Elf64_Shdr>(part(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr),
                                   "its table of sections lies past its end"))) {
    const uint64_t bytes = header.sh_type == SHT_NOBITS ? 0 : header.sh_size;
    sections_.push_back({{}, header, part(header.sh_offset, bytes, "a section lies past its end")});
  }
  if (header_.e_shstrndx >= sections_.size()) return;
  const std::string_view names = sections_[header_.e_shstrndx].bytes;
  for (Section& section : sections_) section.name = string_at(names, section.header.sh_name);
}

void ElfModule::find_code() {
  std::vector<Range> segments;
  for (const Elf64_Phdr& segment : loaded_) {
    if ((segment.p_flags & PF_X) == 0 || segment.p_filesz == 0) continue;
    const uint64_t end = segment.p_vaddr + segment.p_filesz;
    if (end - (segments.empty() ? segment.p_vaddr : segments[0].start) > kMaxCodeBytes)
      throw Refusal("has more than 256 MiB of code");
    if (end > plan::kMaxAddress - kMaxCodeBytes) throw Refusal("has code at too high an address");
    segments.push_back({static_cast<Address>(segment.p_vaddr), static_cast<Address>(end)});
  }
  if (sections_.empty()) code_ = segments;
  for (const Section& section : sections_) {
    const uint64_t start = section.header.sh_addr;
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0 || section.bytes.empty()) continue;
    const Range* segment = find_range(segments, start);
    if (segment == nullptr || section.bytes.size() > segment->end - start)
      refuse_malformed("a section of code lies outside the executable segments");
    code_.push_back(
        {static_cast<Address>(start), static_cast<Address>(start + section.bytes.size())});
  }
  if (code_.empty()) throw Refusal("has no code");
  std::ranges::sort(code_, {}, &Range::start);
  const auto overlap = [](Range a, Range b) { return a.end > b.start; };
  if (std::ranges::adjacent_find(code_, overlap) != code_.end())
    refuse_malformed("its sections of code overlap");
}

bool ElfModule::is_static() const {
  return segment(PT_INTERP) == nullptr &&
         (has_fixed_addresses() || (dynamic(DT_FLAGS_1) & DF_1_PIE) != 0);
}

bool ElfModule::has_text_relocations() const {
  return (dynamic(DT_FLAGS) & DF_TEXTREL) != 0 ||
         std::ranges::find(dynamic_, DT_TEXTREL, &Elf64_Dyn::d_tag) != dynamic_.end();
}

const Elf64_Phdr* ElfModule::segment(uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found != segments_.end() ? &*found : nullptr;
}

std::string_view ElfModule::contents(const Elf64_Phdr& segment) const {
  return part(segment.p_offset, segment.p_filesz, "a segment lies past its end");
}

std::string_view ElfModule::bytes_from(uint64_t address) const {
  const auto after = std::ranges::upper_bound(loaded_, address, {}, &Elf64_Phdr::p_vaddr);
  if (after == loaded_.begin()) return {};
  return tail(contents(after[-1]), address - after[-1].p_vaddr);
}

const Section* ElfModule::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found != sections_.end() ? &*found : nullptr;
}

std::optional<std::string_view> ElfModule::note(std::string_view owner, uint32_t type) const {
  size_t bytes_left = 1 << 20;
  std::optional<std::string_view> found;
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view notes = head(contents(segment), bytes_left);
    bytes_left -= notes.size();
    for_each_note(notes,
                  [&](std::string_view its_owner, uint32_t its_type, std::string_view descriptor) {
                    if (!found && its_owner == owner && its_type == type) found = descriptor;
                  });
  }
  return found;
}

uint64_t ElfModule::dynamic(int64_t tag) const {
  const auto found = std::ranges::find(dynamic_, tag, &Elf64_Dyn::d_tag);
  return found != dynamic_.end() ? found->d_un.d_val : 0;
}

std::string_view ElfModule::dynamic_table(int64_t start, int64_t size) const {
  const std::string_view table = head(bytes_from(dynamic(start)), dynamic(size));
  if (table.size() != dynamic(size)) refuse_malformed("a dynamic table lies outside its segments");
  return table;
}

std::vector<Symbol> ElfModule::dynamic_symbols() const {
  std::vector<Symbol> symbols;
  const Section* table = section(".dynsym");
  if (table == nullptr) return symbols;
  const std::string_view names = dynamic_table(DT_STRTAB, DT_STRSZ);
  for (const Elf64_Sym& entry : records_in<Elf64_Sym>(table->bytes))
    symbols.push_back({string_at(names, entry.st_name), entry});
  return symbols;
}

void ElfModule::add_relocations(std::string_view table, std::vector<Relocation>& all) const {
  const std::string_view names = dynamic_table(DT_STRTAB, DT_STRSZ);
  const uint64_t symbols = dynamic(DT_SYMTAB);
  for (const Elf64_Rela& entry : records_in<Elf64_Rela>(table)) {
    const uint32_t type = ELF64_R_TYPE(entry.r_info);
    const auto addend = static_cast<uint64_t>(entry.r_addend);
    if (type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE) {
      all.push_back({entry.r_offset, addend, {}, type == R_X86_64_IRELATIVE});
    } else if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) {
      const auto found = read<Elf64_Sym>(symbols + ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
      if (!found) refuse_malformed("a relocation names a symbol that is not there");
      const Symbol symbol = {string_at(names, found->st_name), *found};
      all.push_back({entry.r_offset, symbol.is_defined() ? found->st_value + addend : 0,
                     symbol.name, symbol.is_defined() && symbol.type() == STT_GNU_IFUNC});
    }
  }
}

// An even entry is a place. An odd one has a bit for each of the 63 words that follow the last.
void ElfModule::add_packed_relocations(std::string_view table, std::vector<Relocation>& all) const {
  const auto add = [&](uint64_t place) {
    if (const auto value = read<uint64_t>(place)) all.push_back({place, *value, {}, false});
    if (all.size() > file_.size() / sizeof place) refuse_malformed("its relocations repeat");
  };
  uint64_t next = 0;
  for (const uint64_t entry : records_in<uint64_t>(table)) {
    if (entry % 2 == 0) {
      add(entry);
      next = entry + sizeof entry;
      continue;
    }
    for (int bit = 1; bit < 64; bit++, next += sizeof entry) {
      if ((entry >> bit & 1) != 0) add(next);
    }
  }
}

std::vector<Relocation> ElfModule::relocations() const {
  std::vector<Relocation> all;
  add_packed_relocations(dynamic_table(kPackedRelocations, kPackedRelocationsSize), all);
  add_relocations(dynamic_table(DT_RELA, DT_RELASZ), all);
  add_relocations(dynamic_table(DT_JMPREL, DT_PLTRELSZ), all);
  std::ranges::stable_sort(all, {}, &Relocation::place);
  return all;
}

}  // namespace ftrace::planner
