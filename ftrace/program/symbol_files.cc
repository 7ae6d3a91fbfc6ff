#include "ftrace/program/symbol_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

constexpr char kDebugRoot[] = "/usr/lib/debug";

constexpr std::string_view kDeleted = " (deleted)";

uintptr_t leading_hex(std::string_view text) {
  uintptr_t value = 0;
  for (const char digit : head(text, text.find('-')))
    value = 16 * value + (digit & 15) + (digit > '9' ? 9 : 0);
  return value;
}

// The kernel adds a note to the path of a file that has been deleted or replaced.
bool remove_note(std::string_view& path) {
  const bool has_note = path.ends_with(kDeleted);
  if (has_note) path.remove_suffix(kDeleted.size());
  return has_note;
}

}  // namespace

MappedFile::~MappedFile() { sys::unmap(bytes_.data(), bytes_.size()); }

long MappedFile::open(const char* path) {
  sys::unmap(bytes_.data(), bytes_.size());
  bytes_ = {};
  const int fd = sys::open(path, O_RDONLY | O_NONBLOCK);
  if (fd < 0) return fd;
  struct stat status = {};
  sys::status_of(fd, status);
  const long address = sys::call(SYS_mmap, nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  sys::close(fd);
  if (address < 0) return address;
  bytes_ = {reinterpret_cast<const char*>(address), static_cast<size_t>(status.st_size)};
  const uint64_t facts[] = {status.st_dev, status.st_ino, bytes_.size(),
                            static_cast<uint64_t>(status.st_ctim.tv_sec),
                            static_cast<uint64_t>(status.st_ctim.tv_nsec)};
  identity_ = hash_text(bytes_of(facts));
  return 0;
}

SymbolFiles::SymbolFiles(const Image& image, const char* name, bool is_executable) : image_(image) {
  // This link works for a deleted program too. It leads to the loader if that was run by hand.
  if (is_executable && try_own("/proc/self/exe")) {
    char room[kPathBytes];
    const long size = sys::call(SYS_readlink, "/proc/self/exe", room, sizeof room);
    std::string_view target = size > 0 ? std::string_view(room, size) : name;
    remove_note(target);
    path_ << target;
    return;
  }
  path_ << name;
  // With no build id, another version of the file could pass for the one that was loaded.
  const bool can_be_checked = !image.build_id().empty();
  const bool names_descriptor = has_prefix(name, "/proc/") || has_prefix(name, "/dev/fd/");
  if (name[0] == '/' && can_be_checked && !names_descriptor && try_own(name)) return;
  if (try_mappings() || (is_deleted_ && !can_be_checked && !names_descriptor)) return;
  if (try_own(name) && !names_descriptor) path_.clear() << name;
}

// Asks the kernel which files are mapped in the image. Any part of it may have been moved to other
// memory since, as code is to huge pages.
bool SymbolFiles::try_mappings() {
  const int fd = sys::open("/proc/self/maps", O_RDONLY);
  if (fd < 0) return false;
  char buffer[2 * kPathBytes];
  std::string_view text;
  for (uintptr_t start = 0; !found_ && start < image_.end();) {
    if (text.find('\n') == std::string_view::npos) {
      const size_t kept = store_text(buffer, text) - buffer;
      const long got = sys::call_to_the_end(SYS_read, fd, buffer + kept, sizeof buffer - kept);
      if (got <= 0) break;
      text = {buffer, kept + got};
      continue;
    }
    const std::string_view line = take_field(text, '\n');
    start = leading_hex(line);
    std::string_view path = tail(line, line.find('/'));
    if (start < image_.start() || start >= image_.end() || path.empty()) continue;
    is_deleted_ = remove_note(path);
    path_.clear() << path;
    if (!is_deleted_ && try_own(path_.c_str())) break;
    const long error = error_;
    // map_files reaches the mapped file even if it has been moved or deleted, but only with an
    // administrator's rights.
    FixedText<64> link;
    try_own((link << "/proc/self/map_files/" << head(line, line.find(' '))).c_str());
    error_ = error;
  }
  sys::close(fd);
  return found_;
}

uint64_t SymbolFiles::identity() const {
  const std::string_view id = image_.build_id();
  if (id.empty()) return found_ ? own_.identity() : 0;
  return hash_text(id, hash_text(path(), found_ ? own_.bytes().size() : 0));
}

bool SymbolFiles::try_own(const char* path) {
  opened_as_.clear() << path;
  error_ = own_.open(path);
  found_ = error_ == 0 && image_.was_loaded_from(own_.bytes());
  return found_;
}

bool SymbolFiles::imports(std::string_view symbol) const {
  SymbolTable table;
  return found_ && ElfFile(own_.bytes()).read_symbols(SHT_DYNSYM, table) == ElfFault::kNone &&
         table.find(symbol);
}

bool SymbolFiles::read_symbols(SymbolTable& table, Text& problem) {
  const ElfFault fault =
      found_ ? ElfFile(own_.bytes()).read_symbols(SHT_SYMTAB, table) : ElfFault::kNoSymbols;
  if (fault == ElfFault::kNone || find_debug_file(table)) return true;
  table = image_.dynamic_symbols();
  if (found_) {
    problem << describe(fault);
  } else {
    describe_absence(problem);
  }
  return false;
}

int SymbolFiles::open_own(Text& problem) {
  const int fd = found_ ? sys::open(opened_as_.c_str(), O_RDONLY | O_NONBLOCK) : -ENOENT;
  if (found_ && fd < 0) error_ = fd;
  if (fd < 0) describe_absence(problem);
  return fd;
}

void SymbolFiles::describe_absence(Text& problem) const {
  if (is_deleted_) {
    problem << "has been deleted or replaced since it was loaded";
  } else if (error_ != 0) {
    problem << "cannot be read for its symbol table (" << Cause{error_} << ")";
  } else {
    problem << "has changed since it was loaded, so its symbol table does not fit";
  }
}

// Searches the same places as GDB does.
bool SymbolFiles::find_debug_file(SymbolTable& table) {
  Path candidate;
  const std::string_view id = image_.build_id();
  if (!id.empty()) {
    candidate << kDebugRoot << "/.build-id/";
    for (size_t i = 0; i < id.size(); i++) {
      candidate << Hex{static_cast<uint8_t>(id[i]), 2} << (i == 0 ? "/" : "");
    }
    if (try_debug(candidate << ".debug", nullptr, table)) return true;
  }
  const std::optional<DebugLink> link = found_ ? ElfFile(own_.bytes()).debug_link() : std::nullopt;
  if (!link) return false;
  const std::string_view folder = head(path(), path().rfind('/') + 1);
  return try_debug(candidate.clear() << folder << link->name, &*link, table) ||
         try_debug(candidate.clear() << folder << ".debug/" << link->name, &*link, table) ||
         try_debug(candidate.clear() << kDebugRoot << folder << link->name, &*link, table);
}

bool SymbolFiles::try_debug(Text& path, const DebugLink* link, SymbolTable& table) {
  if (debug_.open(path.c_str()) != 0) return false;
  const ElfFile file(debug_.bytes());
  // The build id spares us reading the whole file.
  const std::string_view id = image_.build_id();
  const bool matches =
      !id.empty() ? file.build_id() == id : link && debug_link_crc(debug_.bytes()) == link->crc;
  return matches && file.read_symbols(SHT_SYMTAB, table) == ElfFault::kNone;
}

}  // namespace ftrace
