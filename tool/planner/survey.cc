#include "tool/planner/survey.h"

#include <algorithm>
#include <map>

#include "ftrace/abi/services.h"
#include "ftrace/format/names/short_name.h"
#include "tool/planner/planner.h"
#include "tool/planner/rebuilt.h"

namespace ftrace::planner {
namespace {

using Functions = std::map<Address, SurveyedFunction>;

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

void add_rebuilt(const ElfModule& module, Functions& functions) {
  for (auto& [address, function] : functions) {
    const bool has_sled = starts_with_sled(module, address);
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
  for_each_record<XrayRecord>(module, kXraySection, [&](uint64_t at, const XrayRecord& record) {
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
        module.bytes_from(sled - kBranchMarkerCode.size()).starts_with(kBranchMarkerCode);
    add(sled - (has_marker ? kBranchMarkerCode.size() : 0));
  });
}

void add_plain(const Functions& plain, Functions& functions) {
  for (auto [address, function] : plain) {
    const auto known = functions.find(address);
    if (known != functions.end() && known->second.traced != SurveyedFunction::kNo) continue;
    if (function.reason == nullptr)
      function.reason = "has no sleds, so it needs ftrace run or --ftrace-module";
    functions[address] = function;
  }
}

}  // namespace

std::vector<SurveyedFunction> survey(const ElfModule& module, std::span<const Symbol> symbols) {
  Functions functions = list_named(module, symbols);
  if (has_sleds(module)) {
    Functions plain = functions;
    add_rebuilt(module, functions);
    if (runtime_code_of(module) && !module.has_text_relocations()) {
      add_planned(Analysis(module, symbols), plain);
      add_plain(plain, functions);
      const Range runtime = *runtime_code_of(module);
      std::erase_if(functions, [&](const auto& each) { return runtime.contains(each.first); });
    }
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
