#include "tool/reader/trace/symbols.h"

#include <fmt/format.h>

#include <algorithm>

#include "ftrace/format/names/aliases.h"
#include "ftrace/format/values.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/program/identity.h"
#include "tool/reader/program/names.h"
#include "tool/reader/trace/late_names.h"

namespace ftrace::reader {
namespace {

// How many ancestors that loaded modules of their own are searched for a name.
constexpr int kMaxGenerations = 1000;

}  // namespace

void IdSpace::inherit(const IdSpace& parent, uint32_t last_id) {
  const bool adds_nothing = parent.ranges_.empty();
  parent_ = adds_nothing ? parent.parent_ : &parent;
  last_inherited_ = adds_nothing ? std::min(last_id, parent.last_inherited_) : last_id;
}

IdRange IdSpace::find(uint32_t id) const {
  const IdSpace* space = this;
  uint32_t last_id = UINT32_MAX;
  for (int i = 0; i < kMaxGenerations && space->parent_ && id <= space->last_inherited_; i++) {
    last_id = std::min(last_id, space->last_inherited_);
    space = space->parent_;
  }
  const auto after = space->ranges_.upper_bound(id);
  if (after == space->ranges_.begin() || !std::prev(after)->second.holds(id)) {
    return {.first_id = id, .count = 1, .first_symbol = kUnnamedFunction};
  }
  IdRange range = std::prev(after)->second;
  range.count = std::min<uint64_t>(range.count, uint64_t{last_id} - range.first_id + 1);
  return range;
}

Symbols::Symbols()
    : functions_{{"(unknown callers)"}, {"(unnamed function)"}, {"(lost calls)"},
                 {"(tracing off)"},     {"(other calls)"},      {"(not kept)"}},
      modules_(1) {
  for (NameId name = 0; name < kFirstFunctionName; name++) symbols_.push_back({.name = name});
}

std::optional<NameId> Symbols::find(std::string_view name) const {
  const auto known = ids_.find(name);
  return known != ids_.end() ? std::optional(known->second) : std::nullopt;
}

NameId Symbols::intern(std::string_view name) {
  if (const std::optional<NameId> known = find(name)) return *known;
  // Names that differ as recorded, such as by Rust's hashes, may read the same.
  const std::string readable = readable_name(name);
  const NameId id = find(readable).value_or(functions_.size());
  if (id == functions_.size()) {
    functions_.push_back({readable});
    ids_.emplace(storage_.emplace_back(readable), id);
  }
  if (readable != name) ids_.emplace(storage_.emplace_back(name), id);
  return id;
}

Symbol Symbols::intern_symbol(std::string_view name) {
  const size_t start = name.find(kAliasesStart);
  if (start == 0 || start == std::string_view::npos) return {.name = intern(name)};
  Symbol symbol = {.name = intern(name.substr(0, start)), .logs_note = true};
  note_aliases(symbol, name.substr(start));
  return symbol;
}

void Symbols::note_aliases(Symbol& symbol, std::string_view text) {
  const auto [note, is_new] = alias_note_ids_.try_emplace(std::string(text), alias_notes_.size());
  if (is_new) alias_notes_.push_back(note->first);
  functions_[symbol.name].alias_note = note->first;
  symbol.alias_note = note->second;
}

void Symbols::describe_values(Symbol& symbol, std::string_view description) {
  const auto [known, is_new] =
      description_ids_.try_emplace(std::string(description), descriptions_.size());
  if (is_new) descriptions_.emplace_back(known->first);
  symbol.description = known->second;
}

SymbolId Symbols::add_module(const Module& module, std::vector<Symbol> symbols) {
  if (symbols.empty()) return 0;
  const auto [copy, is_new] = latest_copy_.try_emplace(module, 0);
  if (is_new) modules_.push_back(module);
  const uint32_t index = is_new ? modules_.size() - 1 : symbols_[copy->second].module;
  for (Symbol& symbol : symbols) symbol.module = index;

  const auto known = std::span(symbols_).subspan(copy->second);
  if (known.size() < symbols.size() || !std::equal(symbols.begin(), symbols.end(), known.begin())) {
    copy->second = symbols_.size();
    symbols_.insert(symbols_.end(), symbols.begin(), symbols.end());
  }
  return copy->second;
}

void Symbols::identify(uint64_t recorded_ns) {
  for (const Module& module : modules_)
    binaries_.push_back(Binary::open(module, recorded_ns, Binary::Search::kThisMachine));
  std::vector<SymbolId> ids;
  for (SymbolId id = 0; id < symbols_.size(); id++) {
    if (symbols_[id].name >= kFirstFunctionName) ids.push_back(id);
  }
  const auto name_of = [this](SymbolId id) { return symbols_[id].name; };
  std::ranges::stable_sort(ids, {}, name_of);
  for (auto first = ids.begin(); first != ids.end();) {
    const auto end =
        std::find_if(first, ids.end(), [&](SymbolId id) { return name_of(id) != name_of(*first); });
    split_namesakes({first, end});
    first = end;
  }
  name_inlined_lambdas(functions_);
}

// The first function keeps the NameId that they all had, and the others get new ones.
void Symbols::split_namesakes(std::span<const SymbolId> symbols) {
  const NameId shared = symbols_[symbols[0]].name;
  std::vector<Function> codes;
  for (const SymbolId id : symbols) {
    codes.push_back(
        {functions_[shared].name, binaries_[symbols_[id].module], symbols_[id].address});
    codes.back().alias_note = alias_note(id);
    find_symbols(codes.back());
  }
  const std::vector<size_t> leaders = group_namesakes(codes);
  std::vector<NameId> names(codes.size());
  for (size_t i = 0; i < codes.size(); i++) {
    if (leaders[i] != i) continue;
    names[i] = i == leaders[0] ? shared : functions_.size();
    (i == leaders[0] ? functions_[shared] : functions_.emplace_back()) = std::move(codes[i]);
  }
  for (size_t i = 0; i < codes.size(); i++) {
    const NameId name = symbols_[symbols[i]].name = names[leaders[i]];
    if (leaders[i] == i || codes[i].binary != functions_[name].binary) continue;
    std::ranges::copy(codes[i].other_symbols, std::back_inserter(functions_[name].other_symbols));
  }
}

std::vector<bool> Symbols::modules_lacking_names() const {
  std::vector<bool> lacks_names(modules_.size());
  for (const Symbol& symbol : symbols_) {
    if (is_place_name(name(symbol.name), symbol.address)) lacks_names[symbol.module] = true;
  }
  return lacks_names;
}

void Symbols::warn_of_absent_binaries() const {
  for (const std::shared_ptr<const Binary>& binary : binaries_) {
    if (binary->absence().empty() || binary->module().path.empty() ||
        binary->module().path == kSystemCallModule)
      continue;
    warn(fmt::format("{} {}, so its functions have no signatures or source lines",
                     binary->module().path, binary->absence()));
  }
}

}  // namespace ftrace::reader
