#include "ftrace/control/run/target.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ftrace/abi/control.h"
#include "ftrace/abi/run.h"
#include "ftrace/arch/glibc.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/base/system.h"
#include "ftrace/program/elf_file.h"

namespace ftrace::run {
namespace {

std::string_view map_file(int fd, size_t bytes) {
  const long address = sys::call(SYS_mmap, nullptr, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
  return {reinterpret_cast<const char*>(address), address > 0 ? bytes : 0};
}

std::string_view string_at(std::string_view bytes) { return head(bytes, bytes.find('\0')); }
std::string_view file_name(std::string_view path) { return tail(path, path.rfind('/') + 1); }

// A file as the kernel and the loader read it: by its segments.
class Program {
 public:
  explicit Program(std::string_view bytes) : bytes_(bytes) {
    const auto header = load<Elf64_Ehdr>(bytes.data());
    table_ = head(tail(bytes, header.e_phoff), header.e_phnum * sizeof(Elf64_Phdr));
  }

  // Visits the contents of each segment of this type, until `visit` is true.
  template <typename Visit>
  bool any_of(uint32_t type, Visit visit) const {
    for (std::string_view rest = table_; rest.size() >= sizeof(Elf64_Phdr);
         rest.remove_prefix(sizeof(Elf64_Phdr))) {
      const auto segment = load<Elf64_Phdr>(rest.data());
      const std::string_view contents = head(tail(bytes_, segment.p_offset), segment.p_filesz);
      if (segment.p_type == type && visit(segment, contents)) return true;
    }
    return false;
  }

  std::string_view contents_of(uint32_t type) const {
    std::string_view found;
    any_of(type, [&](const Elf64_Phdr&, std::string_view contents) {
      found = contents;
      return true;
    });
    return found;
  }

  std::optional<std::string_view> note(std::string_view owner, uint32_t type) const {
    std::optional<std::string_view> found;
    any_of(PT_NOTE, [&](const Elf64_Phdr& segment, std::string_view notes) {
      found = find_note(notes, segment.p_align, owner, type);
      return found.has_value();
    });
    return found;
  }

  // The string of the first entry with this tag in the dynamic section.
  std::string_view dynamic_name(int64_t tag) const {
    const std::optional<uint64_t> offset = dynamic_value(tag);
    const uint64_t names = dynamic_value(DT_STRTAB).value_or(0);
    std::string_view found;
    any_of(PT_LOAD, [&](const Elf64_Phdr& segment, std::string_view contents) {
      if (!offset || names - segment.p_vaddr >= contents.size()) return false;
      found = string_at(tail(tail(contents, names - segment.p_vaddr), *offset));
      return true;
    });
    return found;
  }

 private:
  std::optional<uint64_t> dynamic_value(int64_t tag) const {
    for (std::string_view rest = contents_of(PT_DYNAMIC); rest.size() >= sizeof(Elf64_Dyn);
         rest.remove_prefix(sizeof(Elf64_Dyn))) {
      const auto entry = load<Elf64_Dyn>(rest.data());
      if (entry.d_tag == tag) return entry.d_un.d_val;
      if (entry.d_tag == DT_NULL) break;
    }
    return std::nullopt;
  }

  std::string_view bytes_;
  std::string_view table_;
};

// Go pads its note's owner, and a build may leave the note out.
bool is_go(std::string_view bytes) {
  const ElfFile file(bytes);
  return file.has_section(".note.go.buildid") || file.has_section(".go.buildinfo");
}

bool has_other_ids() {
  return sys::call(SYS_getuid) != sys::call(SYS_geteuid) ||
         sys::call(SYS_getgid) != sys::call(SYS_getegid);
}

// The loader would run it in its secure mode, which takes no preload.
const char* privilege_of(int fd, const struct stat& status) {
  if ((status.st_mode & S_ISUID) != 0) return "is set-uid";
  if ((status.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP)) return "is set-gid";
  if (sys::optional_call(SYS_fgetxattr, fd, "security.capability", nullptr, 0) > 0) {
    return "has file capabilities";
  }
  return has_other_ids() ? "is started with real and effective ids that differ" : nullptr;
}

// For a loader that is run by hand. It is null if that will run no program.
const char* program_among(char* const* argv) {
  for (argv += argv[0] != nullptr ? 1 : 0; *argv != nullptr; argv++) {
    const std::string_view word = *argv;
    if (!has_prefix(word, "--")) return *argv;
    if (has_prefix(word, "--list") || has_prefix(word, "--ver") || word == "--help") break;
    if (word != "--inhibit-cache" && argv[1] != nullptr) argv++;
  }
  return nullptr;
}

}  // namespace

Target::Target(std::string_view path, char* const* argv) {
  // The kernel follows no more than this.
  constexpr int kMostScripts = 5;
  path_ << path;
  for (int scripts = 0; read_file() && scripts < kMostScripts; scripts++) continue;
  if (!is_loader_ || kind_ != Kind::kPlain || argv == nullptr) return;
  const char* program = program_among(argv);
  if (program == nullptr) {
    kind_ = Kind::kNone;
    return;
  }
  // The loader also takes a file that it has to search for, or that is not executable. The kind
  // then stays as it is.
  path_.clear() << program;
  read_file();
}

void Target::unmap() {
  if (!bytes_.empty()) sys::call(SYS_munmap, bytes_.data(), bytes_.size());
  bytes_ = {};
}

void Target::decline(const char* cause) {
  kind_ = Kind::kUntraceable;
  cause_ = cause;
}

bool Target::read_file() {
  struct stat status = {};
  if (sys::call(SYS_newfstatat, AT_FDCWD, path_.c_str(), &status, 0) != 0) return false;
  if (!S_ISREG(status.st_mode) || (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) == 0)
    return false;
  // This test goes by the real ids, and exec by the effective ones.
  if (sys::call(SYS_faccessat, AT_FDCWD, path_.c_str(), X_OK) != 0 && !has_other_ids())
    return false;
  const int fd = sys::open(path_.c_str(), O_RDONLY);
  const char* privilege = privilege_of(fd, status);
  unmap();
  if (fd >= 0) {
    bytes_ = map_file(fd, status.st_size);
    sys::close(fd);
  }
  if (has_prefix(bytes_, "#!")) {
    constexpr size_t kLongestLine = 256;
    std::string_view line = tail(head(bytes_, kLongestLine), 2);
    line = tail(line, line.find_first_not_of(" \t"));
    const std::string_view interpreter = string_at(head(line, line.find_first_of(" \t\n")));
    if (!interpreter.empty()) {
      path_.clear() << interpreter;
      return true;
    }
  }
  if (privilege != nullptr) {
    decline(privilege);
  } else if (bytes_.empty() && status.st_size != 0) {
    decline("cannot be read");
  } else {
    read_program();
  }
  return false;
}

void Target::read_program() {
  kind_ = Kind::kUnknown;
  if (!has_prefix(bytes_, ELFMAG) || bytes_.size() < sizeof(Elf64_Ehdr)) return;
  const auto header = load<Elf64_Ehdr>(bytes_.data());
  if (header.e_ident[EI_CLASS] == ELFCLASS32) return decline("is a 32-bit program");
  if (header.e_machine != arch::kElfMachine) return decline("is for another processor");
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) return;
  if (is_go(bytes_)) return decline("is a Go program");

  const Program program(bytes_);
  const bool has_runtime = program.note(kNoteName, kControlBlockNote).has_value();
  const std::string_view loader = string_at(program.contents_of(PT_INTERP));
  is_loader_ = loader.empty() && program.dynamic_name(DT_SONAME) == kLoaderName;
  is_static_ = loader.empty() && !is_loader_;
  if (has_runtime) {
    kind_ =
        program.note(kNoteName, kNote) == bytes_of(kVersion) ? Kind::kRebuilt : Kind::kOwnRuntime;
  } else if (is_static_) {
    return decline("is statically linked, and has no sleds from ftrace-cc");
  } else {
    kind_ = Kind::kPlain;
  }
  if (is_static_ || kind_ == Kind::kRebuilt) return;
  if (!is_loader_ && file_name(loader) != kLoaderName) return decline("is not linked with glibc");
  const std::string_view first = program.dynamic_name(DT_NEEDED);
  if (has_prefix(first, "libasan.so") || has_prefix(first, "libclang_rt.asan")) {
    first_library_ = first;
  }
}

bool Target::knows_flag(std::string_view name) const {
  return Program(bytes_).any_of(PT_LOAD, [&](const Elf64_Phdr& segment, std::string_view contents) {
    return (segment.p_flags & PF_W) == 0 && contents.find(name) != std::string_view::npos;
  });
}

}  // namespace ftrace::run
