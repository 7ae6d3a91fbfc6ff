#include "tool/reader/analysis/source_lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>
#include <set>

#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

// Debugging entries, by the addresses of their code.
class AddressMap {
 public:
  void add(Dwarf_Die& die) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
      // The linker leaves the code that it dropped at address 0.
      if (start != 0 && start < end) ranges_.emplace(start, Range{end, die});
    }
  }

  Dwarf_Die* find(uint64_t address) {
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return nullptr;
    Range& range = std::prev(after)->second;
    return address < range.end ? &range.die : nullptr;
  }

 private:
  struct Range {
    uint64_t end;
    Dwarf_Die die;
  };

  std::map<uint64_t, Range> ranges_;
};

// Not dwarf_decl_file, which refuses the file that DWARF 5 numbers 0, as clang uses it.
std::optional<SourcePlace> place_of(Dwarf_Die* function) {
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  const bool found =
      dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) == 0 &&
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) !=
          nullptr &&
      dwarf_getsrcfiles(&unit, &files, nullptr) == 0;
  const char* path = found ? dwarf_filesrc(files, index, nullptr, nullptr) : nullptr;
  int line = 0;
  if (path == nullptr || dwarf_decl_line(function, &line) != 0) return std::nullopt;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  const bool is_relative = path[0] != '/' && folder != nullptr && folder[0] == '/';
  return SourcePlace{is_relative ? fmt::format("{}/{}", folder, path) : path, line};
}

std::string debug_file_for(const std::string& build_id) {
  const std::string digits = hex_text(build_id);
  return fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", digits.substr(0, 2), digits.substr(2));
}

}  // namespace

class SourceLines::DebugInfo {
 public:
  DebugInfo(const Module& module, uint64_t recorded_ns) {
    Dwarf* dwarf = open(module.path, module.build_id, recorded_ns);
    if (dwarf == nullptr && !module.build_id.empty()) {
      dwarf = open(debug_file_for(module.build_id), module.build_id, recorded_ns);
    }
    // From the units themselves, because clang writes no .debug_aranges.
    Dwarf_CU* unit = nullptr;
    Dwarf_Die die;
    while (dwarf != nullptr &&
           dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
      units_.add(die);
    }
  }

  std::optional<SourcePlace> find(uint64_t address) {
    Dwarf_Die* unit = units_.find(address);
    if (unit == nullptr) return {};
    if (indexed_units_.insert(dwarf_dieoffset(unit)).second) {
      dwarf_getfuncs(unit, add_function, &functions_, 0);
    }
    Dwarf_Die* function = functions_.find(address);
    return function != nullptr ? place_of(function) : std::nullopt;
  }

 private:
  static int add_function(Dwarf_Die* function, void* functions) {
    static_cast<AddressMap*>(functions)->add(*function);
    return DWARF_CB_OK;
  }

  // Null unless the file is the one that ran: by its build id, or with none, by its age.
  Dwarf* open(const std::string& path, const std::string& build_id, uint64_t recorded_ns) {
    static constexpr Dwfl_Callbacks kCallbacks = {.find_elf = dwfl_build_id_find_elf,
                                                  .find_debuginfo = dwfl_standard_find_debuginfo,
                                                  .section_address = dwfl_offline_section_address,
                                                  .debuginfo_path = nullptr};
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
    const uint64_t modified_ns = status.st_mtim.tv_sec * 1'000'000'000ULL + status.st_mtim.tv_nsec;
    if (build_id.empty() && modified_ns > recorded_ns) return nullptr;

    session_.reset(dwfl_begin(&kCallbacks));
    Dwfl_Module* module = dwfl_report_offline(session_.get(), "", path.c_str(), -1);
    if (module == nullptr) return nullptr;
    dwfl_report_end(session_.get(), nullptr, nullptr);
    const unsigned char* bits = nullptr;
    GElf_Addr unused = 0;
    const int length = std::max(dwfl_module_build_id(module, &bits, &unused), 0);
    if (!build_id.empty() && std::string(bits, bits + length) != build_id) return nullptr;
    return dwfl_module_getdwarf(module, &unused);
  }

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
  AddressMap units_;
  AddressMap functions_;  // of the indexed units
  std::set<Dwarf_Off> indexed_units_;
};

SourceLines::SourceLines(const Trace& trace) : trace_(trace) {
  // Or libdw would ask servers about the modules of someone's program.
  unsetenv("DEBUGINFOD_URLS");
}

SourceLines::~SourceLines() = default;

std::string SourceLines::find(SymbolId symbol) {
  const std::optional<SourcePlace> place = locate(symbol);
  if (!place) return {};
  const std::string_view path = place->path;
  return fmt::format("{}:{}", printable(path.substr(path.rfind('/') + 1)), place->line);
}

std::optional<SourcePlace> SourceLines::locate(SymbolId symbol) {
  const Symbol& function = trace_.symbols.symbol(symbol);
  std::unique_ptr<DebugInfo>& info = modules_[function.module];
  if (info == nullptr) {
    info = std::make_unique<DebugInfo>(trace_.symbols.modules()[function.module],
                                       trace_.header.origin_realtime_ns);
  }
  return info->find(function.address);
}

}  // namespace ftrace::reader
