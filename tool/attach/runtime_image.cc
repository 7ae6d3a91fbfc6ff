#include "tool/attach/runtime_image.h"

#include <fmt/format.h>

#include <cstring>

#include "ftrace/arch/cpu.h"
#include "tool/system/files.h"

namespace ftrace::attach {
namespace {

using arch::kPageBytes;
constexpr uint64_t kMostBytes = 1 << 28;
// The runtime's ThreadPointer, which is its one thread-local variable with an initial value.
constexpr uint64_t kThreadPointerBytes = 16;

}  // namespace

void RuntimeImage::refuse(std::string_view why) const {
  throw std::runtime_error(fmt::format("cannot load {}: {}", path_.native(), why));
}

template <class T>
T RuntimeImage::at(uint64_t offset) const {
  if (offset > contents_.size() || sizeof(T) > contents_.size() - offset) refuse("it is damaged");
  T value;
  memcpy(&value, &contents_[offset], sizeof value);
  return value;
}

RuntimeImage::RuntimeImage(const std::filesystem::path& path)
    : path_(path), contents_(system::read_file(path)) {
  const auto header = at<Elf64_Ehdr>(0);
  if (!contents_.starts_with(ELFMAG) || header.e_type != ET_DYN) refuse("it is not a library");
  std::string image;
  for (size_t i = 0; i < header.e_phnum; i++) {
    const auto segment = at<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_DYNAMIC) dynamic_ = segment;
    if (segment.p_type == PT_TLS) thread_variables_ = segment;
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_vaddr < bytes_ || (segment.p_vaddr | segment.p_memsz) >= kMostBytes ||
        segment.p_filesz > segment.p_memsz || segment.p_offset > contents_.size() ||
        segment.p_filesz > contents_.size() - segment.p_offset) {
      refuse("it is damaged");
    }
    image.resize(segment.p_vaddr);
    image.append(contents_, segment.p_offset, segment.p_filesz);
    bytes_ = (segment.p_vaddr + segment.p_memsz + kPageBytes - 1) & -kPageBytes;
    if ((segment.p_flags & PF_W) == 0) code_bytes_ = bytes_;
  }
  contents_ = std::move(image);
}

uint64_t RuntimeImage::dynamic(int64_t tag) const {
  for (uint64_t offset = 0; offset < dynamic_.p_filesz; offset += sizeof(Elf64_Dyn)) {
    const auto entry = at<Elf64_Dyn>(dynamic_.p_vaddr + offset);
    if (entry.d_tag == tag) return entry.d_un.d_val;
  }
  return 0;
}

const char* RuntimeImage::name_of(const Elf64_Sym& symbol) const {
  const uint64_t offset = dynamic(DT_STRTAB) + symbol.st_name;
  at<char>(offset);
  return &contents_[offset];
}

// Linkers put the names just after the symbols.
uint64_t RuntimeImage::offset_of(std::string_view exported) const {
  for (uint64_t entry = dynamic(DT_SYMTAB); entry < dynamic(DT_STRTAB);
       entry += sizeof(Elf64_Sym)) {
    const auto symbol = at<Elf64_Sym>(entry);
    if (symbol.st_shndx != SHN_UNDEF && name_of(symbol) == exported) return symbol.st_value;
  }
  refuse("it is of another release of ftrace");
}

std::string RuntimeImage::relocated(uint64_t address, const LinkMap& process) const {
  constexpr int64_t kPackedRelocations = 36;  // DT_RELR, which glibc names only from 2.36
  if (dynamic(kPackedRelocations) != 0) refuse("its relocations are packed");
  std::string image = contents_;
  for (const auto& [table, size] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
    for (uint64_t done = 0; done < dynamic(size); done += sizeof(Elf64_Rela)) {
      const auto relocation = at<Elf64_Rela>(dynamic(table) + done);
      const auto symbol =
          at<Elf64_Sym>(dynamic(DT_SYMTAB) + ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym));
      uint64_t value = relocation.r_addend;
      switch (ELF64_R_TYPE(relocation.r_info)) {
        case R_X86_64_NONE:
          continue;
        case R_X86_64_RELATIVE:
          value += address;
          break;
        case R_X86_64_64:
        case R_X86_64_GLOB_DAT:
        case R_X86_64_JUMP_SLOT:
          value += bind(symbol, address, process);
          break;
        case R_X86_64_TPOFF64:
          value = thread_offset(symbol.st_value + value, process);
          break;
        default:
          refuse("it has a relocation of an unknown kind");
      }
      at<uint64_t>(relocation.r_offset);
      memcpy(&image[relocation.r_offset], &value, sizeof value);
    }
  }
  return image;
}

// Functions are the libc's own, since an interposed one might do anything. Data may have been
// copied into the executable.
uint64_t RuntimeImage::bind(const Elf64_Sym& symbol, uint64_t address,
                            const LinkMap& process) const {
  if (symbol.st_shndx != SHN_UNDEF) return address + symbol.st_value;
  const char* name = name_of(symbol);
  std::optional<LoadedModule::Symbol> found = process.libc_symbol(name);
  if (!found || found->type == STT_OBJECT) found = process.symbol(name);
  if (found && found->type != STT_GNU_IFUNC) return found->address;
  if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK) return 0;
  throw Unfit(fmt::format("its glibc lacks {}, which the runtime needs", name));
}

// Only the loader could make room among each thread's variables. So the runtime's lie in the room
// for a debugger's events, which no debugger of today uses. The seal of the ThreadPointer takes the
// word that is cleared for a new thread, which therefore never follows an earlier thread's pointer.
uint64_t RuntimeImage::thread_offset(uint64_t variable, const LinkMap& process) const {
  const auto [start, end] = process.event_room();
  if (thread_variables_.p_filesz != kThreadPointerBytes ||
      thread_variables_.p_memsz > end - start) {
    throw Unfit("its threads have no room for the runtime's variables");
  }
  return variable < kThreadPointerBytes ? end - kThreadPointerBytes + variable
                                        : start + variable - kThreadPointerBytes;
}

}  // namespace ftrace::attach
