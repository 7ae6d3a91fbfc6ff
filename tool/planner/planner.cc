#include "tool/planner/planner.h"

#include <algorithm>

#include "ftrace/abi/control.h"
#include "tool/planner/leaders.h"
#include "tool/planner/rebuilt.h"
#include "tool/planner/refusal.h"
#include "tool/planner/sites.h"
#include "tool/planner/trampolines.h"

namespace ftrace::planner {
namespace {

// The functions whose addresses a resolver makes, itself or in a function that it calls.
void add_implementations(const Analysis& analysis, Address resolver, Address function,
                         bool may_follow, std::vector<plan::Implementation>& all) {
  constexpr size_t kLongestResolver = 1024;
  const Code& code = analysis.code;
  const auto function_at = [&](uint64_t address) {
    const Piece* piece = code.piece_at(address);
    return piece != nullptr && piece->is_function && piece->start == address ? piece : nullptr;
  };
  const Piece* main = function_at(function);
  if (main == nullptr) return;
  size_t count = 0;
  for (const Index piece : analysis.units[main->unit].pieces) {
    for (const Instruction& instruction : code.instructions_of(code.pieces[piece])) {
      if (++count > kLongestResolver) return;
      uint64_t value = code.module().has_fixed_addresses() ? instruction.constant : 0;
      if (instruction.operand == Instruction::kRelativeAddress) {
        value = instruction.target;
      } else if (instruction.operand == Instruction::kRelativeMemory && !instruction.is_call()) {
        const Relocation* slot = code.relocation_at(instruction.target);
        value = slot != nullptr && !slot->calls_resolver ? slot->value : 0;
      } else if (may_follow && (instruction.kind == Instruction::kCall ||
                                instruction.kind == Instruction::kJump)) {
        add_implementations(analysis, resolver, instruction.target, false, all);
      }
      if (function_at(value) != nullptr) all.push_back({resolver, static_cast<Address>(value)});
    }
  }
}

template <typename List, typename Key>
void sort_and_drop_repeats(List& list, Key key) {
  std::ranges::sort(list, {}, key);
  const auto are_equal = [&](const auto& a, const auto& b) { return key(a) == key(b); };
  list.erase(std::unique(list.begin(), list.end(), are_equal), list.end());
}

std::vector<plan::Implementation> find_implementations(const Analysis& analysis) {
  const Code& code = analysis.code;
  std::vector<uint64_t> resolvers;
  for (const Symbol& symbol : code.module().dynamic_symbols()) {
    if (symbol.is_defined() && symbol.type() == STT_GNU_IFUNC)
      resolvers.push_back(symbol.entry.st_value);
  }
  for (const Relocation& relocation : code.relocations) {
    if (relocation.calls_resolver) resolvers.push_back(relocation.value);
  }
  sort_and_drop_repeats(resolvers, std::identity());
  std::vector<plan::Implementation> all;
  for (const uint64_t resolver : resolvers) {
    if (code.contains(resolver)) add_implementations(analysis, resolver, resolver, true, all);
  }
  sort_and_drop_repeats(all, [](auto each) { return std::pair(each.resolver, each.address); });
  return all;
}

// Reserves enough for most modules. Growing would copy them several times.
void reserve(const Analysis& analysis, PlanParts& parts) {
  size_t sites = 0;
  for (const Unit& unit : analysis.units) sites += unit.sites.size();
  parts.text.reserve(32 * sites);
  parts.unwind.reserve(64 * sites);
  parts.windows.reserve(2 * sites);
  parts.window_contents.reserve(32 * sites);
  parts.sleds.reserve(2 * sites);
  parts.moves.reserve(2 * sites);
  parts.fixups.reserve(8 * sites);
}

// Turns each sled's `callee` from an address into the function's number, from 1, or 0 if none.
void number_callees(PlanParts& parts) {
  std::vector<Address> functions;
  for (const plan::Unit& unit : parts.units) {
    if ((unit.flags & plan::Unit::kHasEntry) != 0) functions.push_back(unit.address);
  }
  for (plan::Sled& sled : parts.sleds) {
    if (sled.callee == 0) continue;
    const auto found = std::ranges::lower_bound(functions, sled.callee);
    const bool is_function = found != functions.end() && *found == sled.callee;
    sled.callee = is_function ? found - functions.begin() + 1 : 0;
  }
}

// A file's symbol tells the static functions that follow it from others of the same name.
void add_symbols(std::span<const Symbol> symbols, PlanParts& parts) {
  parts.symbols.push_back({});
  parts.symbol_names.push_back('\0');
  for (const Symbol& symbol : symbols) {
    if (!symbol.is_function() && symbol.type() != STT_FILE) continue;
    parts.symbols.push_back(symbol.entry);
    parts.symbols.back().st_name = parts.symbol_names.size();
    parts.symbol_names.append(symbol.name).push_back('\0');
    if (parts.symbol_names.size() > plan::kMaxBytes) throw Refusal("has more than 1 GiB of names");
  }
}

}  // namespace

Analysis::Analysis(const ElfModule& module, std::span<const Symbol> symbols, bool ignores_sleds)
    : code(module, symbols) {
  mark_leaders(code, symbols);
  const std::optional<Range> runtime = !ignores_sleds ? runtime_code_of(module) : std::nullopt;
  const std::vector<bool> is_rebuilt = runtime ? keep_sleds(code, *runtime) : std::vector<bool>();
  units = group_pieces(code);
  find_sites(code, units);
  if (runtime) leave_to_sleds(code, is_rebuilt, units);
  mark_padding(code);
  steps = place_sites(code, units);
}

bool has_sleds(const ElfModule& module) {
  const Section* table = module.section(kSledSection);
  return (table != nullptr && !table->bytes.empty()) || module.note(kNoteName, kControlBlockNote) ||
         runtime_code_of(module);
}

void check_can_be_planned(const ElfModule& module) {
  constexpr uint32_t kGoBuildId = 4;
  if (module.note("Go", kGoBuildId) || module.section(".go.buildinfo") != nullptr)
    throw Refusal("was built by Go, whose stacks are too small for a tracer");
  for (const Symbol& symbol : module.dynamic_symbols()) {
    if (symbol.is_defined() && symbol.name == "caml_call_realloc_stack")
      throw Refusal("was built by OCaml 5, whose stacks are too small for a tracer");
  }
  if (module.note(kNoteName, kControlBlockNote) && !runtime_code_of(module))
    throw Refusal("has the runtime in it");
  if (module.is_static()) throw Refusal("is statically linked, and has no sleds");
  if (module.has_text_relocations()) throw Refusal("has relocations in its code");
}

std::string write_plan(const Analysis& analysis, std::span<const Symbol> symbols,
                       bool carries_symbols, uint32_t flags) {
  const ElfModule& module = analysis.code.module();
  PlanParts parts;
  parts.module_bytes = module.file().size();
  parts.build_id = module.build_id();
  parts.flags = flags;
  reserve(analysis, parts);
  for (size_t i = 0; i < analysis.units.size(); i++) {
    const Unit& unit = analysis.units[i];
    if (!unit.sites.empty()) write_unit(analysis.code, unit, analysis.steps[i], parts);
    parts.system_calls += std::ranges::count(unit.sites, Site::kSystemCall, &Site::kind);
    parts.missed_system_calls += unit.missed_system_calls;
    if (unit.is_function && unit.no_entry != nullptr) parts.missed_functions++;
  }
  number_callees(parts);
  parts.implementations = find_implementations(analysis);
  if (carries_symbols) add_symbols(symbols, parts);
  return write_plan_file(std::move(parts));
}

std::string write_refusal(std::string_view file, std::string_view refusal) {
  PlanParts parts;
  parts.module_bytes = file.size();
  parts.refusal = refusal;
  try {
    parts.build_id = ElfModule(file).build_id();
  } catch (const Refusal&) {
    parts.build_id.clear();
  }
  return write_plan_file(std::move(parts));
}

}  // namespace ftrace::planner
