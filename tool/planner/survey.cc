#include "tool/planner/survey.h"

#include <algorithm>
#include <map>

#include "ftrace/abi/services.h"
#include "ftrace/format/names/short_name.h"
#include "tool/planner/planner.h"

namespace ftrace::planner {
namespace {

using namespace std::string_view_literals;
using Functions = std::map<Address, SurveyedFunction>;

constexpr std::string_view kBranchMarker = "\xf3\x0f\x1e\xfa";

// Among aliases, the name that a person would have written.
bool reads_better(const Symbol& a, const Symbol& b) {
  const auto rank = [](const Symbol& symbol) {
    return std::pair(symbol.name.starts_with("__"),
                     ELF64_ST_BIND(symbol.entry.st_info) != STB_GLOBAL);
  };
  return rank(a) < rank(b);
}

Functions list_named(const ElfModule& module, std::span<const Symbol> symbols) {
  std::map<Address, const Symbol*> best;
  for (const Symbol& symbol : symbols) {
    if (!symbol.is_function() || find_range(module.code(), symbol.entry.st_value) == nullptr ||
        piece_of(symbol.name) == ftrace::Piece::kCold) {
      continue;
    }
    const Symbol*& kept = best[symbol.entry.st_value];
    if (kept == nullptr || reads_better(symbol, *kept)) kept = &symbol;
  }
  Functions functions;
  for (const auto& [address, symbol] : best) {
    functions[address] = {address, static_cast<uint32_t>(symbol->entry.st_size),
                          SurveyedFunction::kNo, nullptr,
                          head(symbol->name, symbol->name.find('@'))};
  }
  return functions;
}

void set(Functions& functions, Address address, SurveyedFunction::Traced traced, Reason reason) {
  SurveyedFunction& function = functions[address];
  function.address = address;
  function.traced = traced;
  function.reason = reason;
}

void add_planned(const Analysis& analysis, Functions& functions) {
  for (auto& [address, function] : functions) {
    const Piece* piece = analysis.code.piece_at(address);
    if (piece == nullptr) {
      function.reason = "has no unwind information";
    } else if (piece->problem != nullptr) {
      function.reason = piece->problem;
    } else {
      function.reason = piece->start != address
                            ? "starts inside another function"
                            : "does not start with a return address on the stack";
    }
  }
  for (const Unit& unit : analysis.units) {
    if (!unit.is_function) continue;
    const Piece& piece = analysis.code.pieces[unit.pieces[0]];
    if (unit.no_entry != nullptr) {
      set(functions, piece.start, SurveyedFunction::kNo, unit.no_entry);
    } else {
      set(functions, piece.start,
          unit.no_exits ? SurveyedFunction::kEntry : SurveyedFunction::kFull, unit.no_exits);
    }
    functions[piece.start].bytes = piece.end - piece.start;
  }
}

// Calls `visit(address, record)` for each record of a section.
template <typename Record, typename Visit>
void for_each_record(const ElfModule& module, std::string_view name, Visit visit) {
  const Section* section = module.section(name);
  if (section == nullptr) return;
  uint64_t address = section->header.sh_addr;
  for (const Record& record : records_in<Record>(section->bytes)) {
    visit(address, record);
    address += sizeof record;
  }
}

void add_rebuilt(const ElfModule& module, Functions& functions) {
  for (auto& [address, function] : functions) {
    std::string_view bytes = module.bytes_from(address);
    if (bytes.starts_with(kBranchMarker)) bytes.remove_prefix(kBranchMarker.size());
    const bool has_sled = bytes.starts_with("\x0f\x1f\x44\0\0"sv);
    function.traced = has_sled ? SurveyedFunction::kEntry : SurveyedFunction::kNo;
    function.reason = has_sled ? "has only the compiler's entry sled" : "was built with no sleds";
  }
  const auto add = [&](uint64_t start) {
    if (find_range(module.code(), start) == nullptr) return;
    // There may be NOPs between a symbol and its sled.
    const auto after = functions.upper_bound(start);
    if (after != functions.begin()) {
      const SurveyedFunction& before = std::prev(after)->second;
      if (start - before.address < before.bytes) start = before.address;
    }
    set(functions, start, SurveyedFunction::kFull, nullptr);
  };
  bool has_xray = false;
  for_each_record<XrayRecord>(module, "xray_instr_map", [&](uint64_t at, const XrayRecord& record) {
    has_xray = true;
    if (record.version == XrayRecord::kVersion)
      add(at + offsetof(XrayRecord, function) + record.function);
  });
  for_each_record<SledRecord>(module, kSledSection, [&](uint64_t at, const SledRecord& record) {
    const uint64_t sled = at + record.offset;
    // Under clang, this record only points at XRay's sled.
    if (record.kind != SledKind::kEntry ||
        (has_xray && module.bytes_from(sled).starts_with('\xeb')))
      return;
    const bool has_marker =
        module.bytes_from(sled - kBranchMarker.size()).starts_with(kBranchMarker);
    add(sled - (has_marker ? kBranchMarker.size() : 0));
  });
}

}  // namespace

std::vector<SurveyedFunction> survey(const ElfModule& module, std::span<const Symbol> symbols) {
  Functions functions = list_named(module, symbols);
  if (has_sleds(module)) {
    add_rebuilt(module, functions);
  } else {
    check_can_be_planned(module);
    add_planned(Analysis(module, symbols), functions);
  }
  std::vector<SurveyedFunction> all;
  all.reserve(functions.size());
  for (const auto& entry : functions) all.push_back(entry.second);
  return all;
}

}  // namespace ftrace::planner
