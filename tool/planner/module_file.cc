#include "tool/planner/module_file.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "tool/planner/refusal.h"
#include "tool/system/debug_files.h"

namespace ftrace::planner {
namespace {

[[noreturn]] void fail(const std::string& path) {
  throw std::system_error(errno, std::generic_category(), "cannot read " + path);
}

system::Descriptor open_file(const std::string& path) {
  system::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.valid()) fail(path);
  return file;
}

}  // namespace

bool may_ask_debuginfod() {
  const char* servers = getenv(system::kDebuginfodVariable);
  return servers != nullptr && *servers != '\0';
}

ModuleFile::ModuleFile(const std::string& path) : ModuleFile(open_file(path), path) {}

ModuleFile::ModuleFile(system::Descriptor file, std::string path)
    : file_(std::move(file)), path_(std::move(path)), session_(nullptr, dwfl_end) {
  if (fstat(file_.get(), &status_) != 0) fail(path_);
  if (!S_ISREG(status_.st_mode)) throw std::runtime_error(path_ + " is not a regular file");
  if (status_.st_size == 0) return;
  void* memory = mmap(nullptr, status_.st_size, PROT_READ, MAP_PRIVATE, file_.get(), 0);
  if (memory == MAP_FAILED) fail(path_);
  bytes_ = {static_cast<const char*>(memory), static_cast<size_t>(status_.st_size)};
}

ModuleFile::~ModuleFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

// libdwfl looks in the file, then for a debug file where GDB would, then asks debuginfod if
// DEBUGINFOD_URLS is set, and then makes do with MiniDebugInfo and .dynsym.
ModuleFile::Names ModuleFile::read_symbols(const ElfModule& module, std::vector<Symbol>& symbols) {
  session_.reset(system::begin_debug_file_session());
  const int copy = fcntl(file_.get(), F_DUPFD_CLOEXEC, 0);
  if (copy < 0) fail(path_);
  Dwfl_Module* found = dwfl_report_elf(session_.get(), "", path_.c_str(), copy, 0, true);
  if (found == nullptr) {
    close(copy);
    symbols = module.dynamic_symbols();
    return Names::kExported;
  }
  dwfl_report_end(session_.get(), nullptr, nullptr);
  debug_module_ = found;

  const int count = dwfl_module_getsymtab(found);
  GElf_Addr unused = 0;
  const Elf* own = dwfl_module_getelf(found, &unused);
  constexpr size_t kSpareNameBytes = 64 << 20;
  constexpr size_t kMostBytesPerName = 2048;
  size_t name_bytes = 0;
  bool has_others = false;
  symbols.reserve(std::max(count, 0));
  for (int i = 1; i < count; i++) {
    GElf_Sym entry;
    Elf* source = nullptr;
    const char* name =
        dwfl_module_getsym_info(found, i, &entry, &unused, nullptr, &source, nullptr);
    if (name == nullptr) continue;
    symbols.push_back({name, entry});
    name_bytes += symbols.back().name.size();
    if (name_bytes > kSpareNameBytes + kMostBytesPerName * symbols.size())
      refuse_malformed("the names of its symbols are too long");
    has_others |= source != own;
  }
  const char* debug_file = nullptr;
  dwfl_module_info(found, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &debug_file);
  has_symbol_table_ = module.section(".symtab") != nullptr || (has_others && debug_file != nullptr);
  if (has_others) return Names::kOther;
  return module.section(".symtab") != nullptr ? Names::kOwn : Names::kExported;
}

}  // namespace ftrace::planner
