#include "tool/assembler/return_sites.h"

#include <algorithm>

#include "tool/assembler/callees.h"

namespace ftrace::assembler {
namespace {

// clang calls a function of the same file as .Lname$local, if it may not be interposed.
std::string_view without_local_alias(std::string_view symbol) {
  constexpr std::string_view kSuffix = "$local";
  if (!symbol.starts_with(".L") || !symbol.ends_with(kSuffix)) return symbol;
  return symbol.substr(2, symbol.size() - 2 - kSuffix.size());
}

}  // namespace

void ReturnSites::define(std::span<const Line> function, bool may_jump_away) {
  const std::string_view name = function.front().statement.declared_function();
  if (!name.empty()) may_jump_away_[name] = may_jump_away;
}

bool ReturnSites::needs_site(const Statement& call) const {
  if (call.operands.find("@TLS") != std::string_view::npos) return false;
  const std::string_view target = without_local_alias(call.target());
  const auto defined = may_jump_away_.find(target);
  if (defined != may_jump_away_.end()) return defined->second;
  return !target.starts_with(".L") && !is_from_library(target);
}

void ReturnSites::plan(std::span<const Line> function, std::vector<Edit>& edits) const {
  std::vector<Edit> sites;
  auto edit = edits.begin();
  for (size_t i = 0; i < function.size(); ++i) {
    while (edit != edits.end() && edit->line + edit->removed <= i) ++edit;
    const bool is_removed = edit != edits.end() && edit->line <= i;
    const Statement& statement = function[i].statement;
    if (!is_removed && statement.operation.starts_with("call") && needs_site(statement)) {
      sites.push_back({.line = place_after_call(function, i), .sled = SledKind::kReturnSite});
    }
  }
  // A site must be at the return address itself, so it goes before a sled at the same place.
  edits.insert(edits.begin(), sites.begin(), sites.end());
  std::ranges::stable_sort(edits, {}, &Edit::line);
}

bool has_outward_jump(std::span<const Line> function) {
  return std::ranges::any_of(function, [](const Line& line) {
    const Statement& statement = line.statement;
    return statement.operation.starts_with('j') &&
           !without_local_alias(statement.target()).starts_with(".L") &&
           !statement.operands.starts_with("*.LJTI");
  });
}

}  // namespace ftrace::assembler
