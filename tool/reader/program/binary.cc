#include "tool/reader/program/binary.h"

#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/reader/program/debug_info.h"
#include "tool/system/debug_files.h"
#include "tool/system/descriptor.h"

namespace ftrace::reader {
namespace {

// libdw asks the user's debuginfod servers unless the variable is empty. It has its value only
// while a ServerAccess allows that, so that no server hears of a module whose names the recording
// has. Other threads may be in getenv(), so the environment's entry is changed in place.
class ServerAccess {
 public:
  explicit ServerAccess(bool is_allowed) {
    if (value_ != nullptr) *value_ = is_allowed ? first_ : '\0';
  }
  ServerAccess(const ServerAccess&) = delete;
  ServerAccess& operator=(const ServerAccess&) = delete;
  ~ServerAccess() {
    if (value_ != nullptr) *value_ = '\0';
  }

 private:
  static inline char* const value_ = getenv(system::kDebuginfodVariable);
  static inline const char first_ = value_ != nullptr ? *value_ : '\0';
};

// Finds the debug file by the build id alone, for a module whose own file is of no use.
system::Descriptor open_debug_file(const Module& module) {
  if (module.build_id.empty()) return system::Descriptor();
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(system::begin_debug_file_session(),
                                                       dwfl_end);
  Dwfl_Module* wanted = dwfl_report_module(session.get(), "", 0, 0);
  const auto* bits = reinterpret_cast<const unsigned char*>(module.build_id.data());
  if (dwfl_module_report_build_id(wanted, bits, module.build_id.size(), 0) != 0)
    return system::Descriptor();
  void* unused = nullptr;
  char* name = nullptr;
  system::Descriptor file(
      dwfl_standard_find_debuginfo(wanted, &unused, "", 0, module.path.c_str(), nullptr, 0, &name));
  free(name);
  return file;
}

// The header of the section that holds the DWARF units, if the file has one.
std::optional<GElf_Shdr> debug_section(Elf* elf) {
  size_t names = 0;
  if (elf == nullptr || elf_getshdrstrndx(elf, &names) != 0) return std::nullopt;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, header.sh_name);
    if (name != nullptr && std::string_view(name).ends_with("debug_info")) return header;
  }
  return std::nullopt;
}

}  // namespace

std::shared_ptr<const Binary> Binary::open(const Module& module, uint64_t recorded_ns,
                                           Search search) {
  static std::mutex mutex;
  static std::map<Module, std::weak_ptr<const Binary>> in_use;
  if (module.build_id.empty()) return std::make_shared<Binary>(module, recorded_ns, search);
  const std::lock_guard lock(mutex);
  std::shared_ptr<const Binary> binary = in_use[module].lock();
  if (binary == nullptr)
    in_use[module] = binary = std::make_shared<Binary>(module, recorded_ns, search);
  return binary;
}

Binary::Binary(Module module, uint64_t recorded_ns, Search search)
    : module_(std::move(module)), session_(nullptr, dwfl_end) {
  const ServerAccess access(search == Search::kServersToo);
  const auto try_debug_file = [&] {
    const system::Descriptor file = open_debug_file(module_);
    return file.valid() && try_file(fmt::format("/proc/self/fd/{}", file.get()), recorded_ns);
  };
  if (try_file(module_.path, recorded_ns) || try_debug_file()) {
    absence_ = {};
    read_symbols();
  } else {
    session_.reset();
  }
}

Binary::~Binary() = default;

bool Binary::try_file(const std::string& path, uint64_t recorded_ns) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  absence_ = "has changed since it was recorded";
  const uint64_t modified_ns = status.st_mtim.tv_sec * 1'000'000'000ULL + status.st_mtim.tv_nsec;
  if (module_.build_id.empty() && modified_ns > recorded_ns) return false;

  session_.reset(system::begin_debug_file_session());
  Dwfl_Module* file = dwfl_report_offline(session_.get(), "", path.c_str(), -1);
  if (file == nullptr) {
    absence_ = "cannot be read";
    return false;
  }
  dwfl_report_end(session_.get(), nullptr, nullptr);
  const unsigned char* bits = nullptr;
  GElf_Addr unused = 0;
  const int length = std::max(dwfl_module_build_id(file, &bits, &unused), 0);
  if (!module_.build_id.empty() && std::string(bits, bits + length) != module_.build_id)
    return false;
  file_ = file;
  return true;
}

void Binary::read_symbols() {
  // An object's local symbols follow a symbol that names its source file. GNU ld puts the hidden
  // symbols of all objects after one with no name.
  std::string_view file;
  uint32_t unit = 0;
  const int count = dwfl_module_getsymtab(file_);
  for (int i = 1; i < count; i++) {
    GElf_Sym symbol;
    GElf_Addr unused = 0;
    const char* name =
        dwfl_module_getsym_info(file_, i, &symbol, &unused, nullptr, nullptr, nullptr);
    if (name == nullptr) continue;
    if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
      file = name;
      unit = file.empty() ? 0 : i;
    }
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const int binding = GELF_ST_BIND(symbol.st_info);
    const bool is_local =
        binding == STB_LOCAL && GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
    const std::string_view versioned = name;
    functions_.push_back({symbol.st_value, symbol.st_size, versioned.substr(0, versioned.find('@')),
                          is_local ? file : "", is_local ? unit : 0, binding == STB_GLOBAL});
  }
  std::ranges::stable_sort(functions_, {}, &ElfFunction::address);
}

std::span<const ElfFunction> Binary::symbols_at(uint64_t address) const {
  const auto end = std::ranges::upper_bound(functions_, address, {}, &ElfFunction::address);
  if (end == functions_.begin()) return {};
  const ElfFunction& last = end[-1];
  if (address - last.address >= std::max<uint64_t>(last.size, 1)) return {};
  auto begin = end;
  while (begin != functions_.begin() && begin[-1].address == last.address) begin--;
  return {begin, end};
}

void Binary::open_debug_info() const {
  Dwarf_Addr unused = 0;
  Dwarf* dwarf = dwfl_module_getdwarf(file_, &unused);
  const std::string error = dwfl_errmsg(-1);
  const std::optional<GElf_Shdr> section =
      debug_section(dwarf != nullptr ? dwarf_getelf(dwarf) : dwfl_module_getelf(file_, &unused));
  if (!section) return;
  // By now, libdw has decompressed all that it can.
  const bool is_compressed = (section->sh_flags & SHF_COMPRESSED) != 0;
  if (dwarf != nullptr && !is_compressed) {
    debug_info_ = std::make_unique<DebugInfo>(dwarf);
  } else {
    problem_ = is_compressed ? "libdw cannot decompress it; link with -gz=zlib" : error;
  }
}

std::optional<SourcePlace> Binary::place_at(uint64_t address, Wanted wanted) const {
  const std::lock_guard lock(mutex_);
  if (file_ != nullptr && !std::exchange(tried_debug_info_, true)) open_debug_info();
  if (debug_info_ == nullptr) return std::nullopt;
  return wanted == Wanted::kFunction ? debug_info_->function_at(address)
                                     : debug_info_->lambda_at(address);
}

void Binary::warn_of_problem() const {
  const std::lock_guard lock(mutex_);
  const std::string& problem = debug_info_ != nullptr ? debug_info_->problem() : problem_;
  if (problem.empty() || std::exchange(has_warned_, true)) return;
  warn(fmt::format("cannot read all the debug information of {}: {}", module_.path, problem));
}

}  // namespace ftrace::reader
