#include "tool/values/sources.h"

#include <algorithm>
#include <map>

#include "ftrace/format/names/demangle.h"
#include "tool/reader/program/path_glob.h"

namespace ftrace::values {
namespace {

using value_plan::FlagKind;

class SourceFilter {
 public:
  explicit SourceFilter(const std::vector<Flag>& flags) {
    for (const Flag& flag : flags) {
      if (flag.kind != FlagKind::kSource && flag.kind != FlagKind::kSkipSource) continue;
      has_only_ |= flag.kind == FlagKind::kSource;
      for (std::string_view list = flag.globs; !list.empty();) {
        if (const std::string_view glob = take_glob(list); !glob.empty())
          globs_.push_back({&flag, glob});
      }
    }
  }

  bool allows(const std::string& path) {
    const auto [known, is_new] = verdicts_.try_emplace(path);
    if (!is_new) return known->second;
    bool is_chosen = !has_only_;
    bool is_skipped = false;
    for (Glob& glob : globs_) {
      if (!reader::path_matches(glob.text, path)) continue;
      glob.has_matched = true;
      (glob.flag->kind == FlagKind::kSource ? is_chosen : is_skipped) = true;
    }
    return known->second = is_chosen && !is_skipped;
  }

  void add_misses(AllowedCode& code) const {
    for (const Glob& glob : globs_) {
      if (!glob.has_matched) code.misses.emplace_back(glob.flag, glob.text);
    }
  }

 private:
  struct Glob {
    const Flag* flag;
    std::string_view text;
    bool has_matched = false;
  };

  std::vector<Glob> globs_;
  bool has_only_ = false;
  std::map<std::string, bool> verdicts_;
};

// A lambda that is inlined into the library's code that invokes it is still the user's.
std::string source_of(reader::DebugInfo& debug_info, const planner::Symbol& symbol) {
  NameBuffer unused;
  std::optional<reader::SourcePlace> place;
  if (append_invoked_lambda(symbol.name, unused))
    place = debug_info.lambda_at(symbol.entry.st_value);
  if (!place) place = debug_info.function_at(symbol.entry.st_value);
  return place ? std::move(place->path) : "";
}

// The linker leaves the code that it has dropped at address 0, from where its lines may reach into
// real code. So only those count that lie in the unit's own code.
std::vector<planner::Range> code_of(Dwarf_Die& unit) {
  std::vector<planner::Range> ranges;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
    if (start > 1 && start < end && end <= UINT32_MAX)
      ranges.push_back({static_cast<uint32_t>(start), static_cast<uint32_t>(end)});
  }
  std::ranges::sort(ranges, {}, &planner::Range::start);
  return ranges;
}

void add_lines(Dwarf_Die& unit, std::vector<SourceLine>& all) {
  const std::vector<planner::Range> code = code_of(unit);
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  if (code.empty() || dwarf_getsrclines(&unit, &lines, &count) != 0) return;
  for (const planner::Range& range : code) all.push_back({range.end, 0, {}});
  for (size_t i = 0; i < count; i++) {
    Dwarf_Line* row = dwarf_onesrcline(lines, i);
    Dwarf_Addr address = 0;
    int line = 0;
    bool is_end = false;
    dwarf_lineaddr(row, &address);
    dwarf_lineno(row, &line);
    dwarf_lineendsequence(row, &is_end);
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    if (is_end || file == nullptr || planner::find_range(code, address) == nullptr) continue;
    all.push_back(
        {static_cast<uint32_t>(address), static_cast<uint32_t>(line), reader::file_name(file)});
  }
}

}  // namespace

AllowedCode allowed_code(Module& module, const std::vector<Flag>& flags) {
  SourceFilter filter(flags);
  AllowedCode code;
  uint64_t end = 0;
  const auto extend = [&](uint64_t to, bool is_allowed) {
    if (is_allowed && !code.ranges.empty() && code.ranges.back().end == end) {
      code.ranges.back().end = to;
    } else if (is_allowed && to > end) {
      code.ranges.push_back({end, to});
    }
    end = to;
  };
  const bool allows_unknown = filter.allows("");
  for (const planner::Symbol& symbol : module.functions()) {
    const Elf64_Sym& entry = symbol.entry;
    if (module.debug_info() == nullptr || entry.st_value < end || entry.st_value == UINT64_MAX)
      continue;
    const std::string path = source_of(*module.debug_info(), symbol);
    code.knows_any_source |= !path.empty();
    extend(entry.st_value, allows_unknown);
    extend(entry.st_value + std::clamp<uint64_t>(entry.st_size, 1, UINT64_MAX - entry.st_value),
           filter.allows(path));
  }
  extend(UINT64_MAX, allows_unknown);
  filter.add_misses(code);
  return code;
}

std::vector<SourceLine> lines_of_calls(Module& module) {
  std::vector<SourceLine> all;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(module.dwarf(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    if (die.addr != nullptr) add_lines(die, all);
  }
  // Of the rows at one address, the last is the instruction's.
  std::ranges::stable_sort(
      all, {}, [](const SourceLine& each) { return std::pair(each.address, !each.file.empty()); });
  std::vector<SourceLine> kept;
  for (size_t i = 0; i < all.size(); i++) {
    const SourceLine& row = all[i];
    const size_t bytes = i + 1 < all.size() ? all[i + 1].address - row.address : SIZE_MAX;
    // Every call has one of these two bytes.
    const bool may_call =
        head(module.elf().bytes_from(row.address), bytes).find_first_of("\xe8\xff") !=
        std::string_view::npos;
    const bool is_new =
        kept.empty() || kept.back().line != row.line || kept.back().file != row.file;
    if (is_new && (may_call || i + 1 == all.size())) kept.push_back(row);
  }
  return kept;
}

}  // namespace ftrace::values
