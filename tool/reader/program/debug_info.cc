#include "tool/reader/program/debug_info.h"

#include <dwarf.h>

#include <filesystem>

namespace ftrace::reader {
namespace {

// These bound the work on a damaged file.
constexpr int kMaxNesting = 200;
constexpr int kMaxReferences = 8;

// A function's first line may begin only after its entry sled.
constexpr uint64_t kMaxSledBytes = 16;

std::string text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

bool is_call_operator(Dwarf_Die& die) { return text_of(die, DW_AT_name).starts_with("operator()"); }

bool may_hold_functions(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
         tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram ||
         tag == DW_TAG_lexical_block;
}

// This does the work of dwarf_decl_file, which refuses the file that DWARF 5 numbers 0. clang uses
// that number. With split DWARF, the file names may be only in the `skeleton` unit.
const char* declaring_file(Dwarf_Die& die, Dwarf_Die& skeleton) {
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute), &index) != 0) {
    return nullptr;
  }
  Dwarf_Die unit;
  uint8_t type = 0;
  Dwarf_Files* files = nullptr;
  const bool found =
      dwarf_cu_info(attribute.cu, nullptr, &type, &unit, nullptr, nullptr, nullptr, nullptr) == 0 &&
      dwarf_getsrcfiles(type == DW_UT_split_compile ? &skeleton : &unit, &files, nullptr) == 0;
  return found ? dwarf_filesrc(files, index, nullptr, nullptr) : nullptr;
}

std::optional<SourcePlace> place_in(Dwarf_Die& unit, const char* file, int line) {
  if (file == nullptr || line <= 0) return std::nullopt;
  const std::filesystem::path folder = text_of(unit, DW_AT_comp_dir);
  const std::string prefix = (folder / "").lexically_normal();
  // libdw has already put the folder before the names that are directly in it.
  const bool has_folder = std::string_view(file).starts_with((folder / "").native());
  SourcePlace place = {.path = (has_folder ? file : folder / file).lexically_normal(),
                       .line = line};
  if (place.path.starts_with(prefix)) place.relative_start = prefix.size();
  return place;
}

std::optional<SourcePlace> place_of(Dwarf_Die& die, Dwarf_Die& unit) {
  int line = 0;
  if (dwarf_decl_line(&die, &line) != 0) return std::nullopt;
  return place_in(unit, declaring_file(die, unit), line);
}

// Several rows of the line table may share the address. The first is the function's own, and the
// rest are for what was inlined there.
std::optional<SourcePlace> first_line_at(Dwarf_Die& unit, uint64_t address) {
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return std::nullopt;
  const auto is_before = [&](size_t index) {
    Dwarf_Addr at = 0;
    bool ends_sequence = false;
    dwarf_lineaddr(dwarf_onesrcline(lines, index), &at);
    dwarf_lineendsequence(dwarf_onesrcline(lines, index), &ends_sequence);
    return at < address || (at == address && ends_sequence);
  };
  size_t first = 0;
  for (size_t end = count; first < end;) {
    const size_t middle = first + (end - first) / 2;
    is_before(middle) ? first = middle + 1 : end = middle;
  }
  Dwarf_Line* row = dwarf_onesrcline(lines, first);
  Dwarf_Addr at = 0;
  int line = 0;
  if (dwarf_lineaddr(row, &at) != 0 || at - address > kMaxSledBytes ||
      dwarf_lineno(row, &line) != 0) {
    return std::nullopt;
  }
  std::optional<SourcePlace> place = place_in(unit, dwarf_linesrc(row, nullptr, nullptr), line);
  if (place) place->is_declared = false;
  return place;
}

}  // namespace

void DebugInfo::AddressMap::add(Dwarf_Die& die) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // The linker leaves the code that it dropped at address 0.
    if (start != 0 && start < end) ranges_.emplace(start, Range{end, die});
  }
}

Dwarf_Die* DebugInfo::AddressMap::find(uint64_t address) {
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return nullptr;
  Range& range = std::prev(after)->second;
  return address < range.end ? &range.die : nullptr;
}

DebugInfo::DebugInfo(Dwarf* dwarf) {
  // The addresses come from the units themselves, because clang writes no .debug_aranges.
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  int status = 0;
  while ((status = dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr)) == 0) {
    // A unit of a version that libdw does not know comes with no entry.
    if (die.addr == nullptr) problem_ = "it is of a newer DWARF version";
    if (die.addr != nullptr) units_.add(die);
  }
  if (status < 0) problem_ = dwarf_errmsg(-1);
}

void DebugInfo::index_unit(Dwarf_Die unit) {
  if (!indexed_units_.insert(unit.addr).second) return;
  uint8_t type = 0;
  Dwarf_Die split;
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  if (type != DW_UT_skeleton) return index_children(unit, 0);
  if (split.addr != nullptr) return index_unit(split);
  if (problem_.empty()) {
    problem_ = text_of(unit, DW_AT_dwo_name) + text_of(unit, DW_AT_GNU_dwo_name) +
               " is missing, or is from another build";
  }
}

void DebugInfo::index_children(Dwarf_Die& parent, int depth) {
  Dwarf_Die die;
  int status = depth < kMaxNesting ? dwarf_child(&parent, &die) : 1;
  for (; status == 0; status = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) {
      if (dwarf_hasattr(&die, DW_AT_artificial) && is_call_operator(die))
        closures_[die.addr] = parent;
      if (dwarf_hasattr(&die, DW_AT_declaration)) continue;
      functions_.add(die);
    }
    if (may_hold_functions(tag)) index_children(die, depth + 1);
  }
  if (status < 0 && problem_.empty()) problem_ = dwarf_errmsg(-1);
}

Dwarf_Die* DebugInfo::find_function(Dwarf_Die& unit, uint64_t address) {
  index_unit(unit);
  return functions_.find(address);
}

Dwarf_Die* DebugInfo::entry_at(uint64_t address) {
  Dwarf_Die* unit = units_.find(address);
  return unit != nullptr ? find_function(*unit, address) : nullptr;
}

std::optional<SourcePlace> DebugInfo::declared_place(Dwarf_Die function, Dwarf_Die& unit) {
  if (std::optional<SourcePlace> place = place_of(function, unit)) return place;
  // GCC gives a lambda's operator() no line, but gives its class one.
  for (int i = 0; i < kMaxReferences; i++) {
    Dwarf_Die holder;
    if (dwarf_diecu(&function, &holder, nullptr, nullptr) != nullptr) index_unit(holder);
    const auto closure = closures_.find(function.addr);
    if (closure != closures_.end()) return place_of(closure->second, unit);
    Dwarf_Attribute attribute;
    const bool refers = dwarf_attr(&function, DW_AT_abstract_origin, &attribute) != nullptr ||
                        dwarf_attr(&function, DW_AT_specification, &attribute) != nullptr;
    if (!refers || dwarf_formref_die(&attribute, &function) == nullptr) break;
  }
  return std::nullopt;
}

std::optional<SourcePlace> DebugInfo::function_at(uint64_t address) {
  Dwarf_Die* unit = units_.find(address);
  if (unit == nullptr) return std::nullopt;
  Dwarf_Die* function = find_function(*unit, address);
  std::optional<SourcePlace> place;
  if (function != nullptr) place = declared_place(*function, *unit);
  // Code that the compiler made, such as an OpenMP region, is declared nowhere.
  return place ? place : first_line_at(*unit, address);
}

std::optional<SourcePlace> DebugInfo::inlined_lambda(Dwarf_Die& parent, Dwarf_Die& unit,
                                                     int depth) {
  Dwarf_Die die;
  int status = depth < kMaxNesting ? dwarf_child(&parent, &die) : 1;
  for (; status == 0; status = dwarf_siblingof(&die, &die)) {
    std::optional<SourcePlace> place;
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine && is_call_operator(die)) {
      place = declared_place(die, unit);
    }
    // The standard library has call operators of its own on the way to the lambda.
    const bool is_users = place && place->path.find("/include/c++/") == std::string::npos;
    if (!is_users) place = inlined_lambda(die, unit, depth + 1);
    if (place) return place;
  }
  return std::nullopt;
}

std::optional<SourcePlace> DebugInfo::lambda_at(uint64_t address) {
  Dwarf_Die* unit = units_.find(address);
  Dwarf_Die* invoker = unit != nullptr ? find_function(*unit, address) : nullptr;
  return invoker != nullptr ? inlined_lambda(*invoker, *unit, 0) : std::nullopt;
}

}  // namespace ftrace::reader
