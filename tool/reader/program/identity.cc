#include "tool/reader/program/identity.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "tool/reader/program/names.h"

namespace ftrace::reader {
namespace {

// Code whose symbols are the same, apart from the suffixes of clones.
class Candidates {
 public:
  Candidates(std::span<const Function> all, std::string_view stem,
             const std::vector<size_t>& members)
      : all_(all), stem_(stem), is_external_(is_external_cxx(stem)), members_(members) {
    for (const size_t i : members) {
      if (!is_clone(all[i])) originals_.insert(owner_of(all[i]));
      if (all[i].symbol->is_strong) strong_.insert(all[i].binary.get());
    }
  }

  void group(std::vector<size_t>& leaders) const {
    std::set<Owner> owners;
    for (const size_t i : members_) owners.insert(owner_of(all_[i]));
    std::map<std::string, std::vector<size_t>> groups;
    for (const size_t i : members_) groups[owners.size() == 1 ? "" : key_of(all_[i])].push_back(i);
    for (const auto& [key, group] : groups) {
      const size_t leader =
          *std::ranges::min_element(group, {}, [this](size_t i) { return is_clone(all_[i]); });
      for (const size_t i : group) leaders[i] = leader;
    }
  }

 private:
  // A module, and for a static function the object within it.
  using Owner = std::pair<const Binary*, uint32_t>;

  bool is_clone(const Function& code) const { return code.symbol->symbol != stem_; }

  Owner owner_of(const Function& code) const {
    return {code.binary.get(), is_external_ ? 0 : code.symbol->unit};
  }

  // Equal for code of one function. This may read debug information, which takes time.
  std::string key_of(const Function& code) const {
    // An inline function or a template is the same in every module that has it.
    if (is_external_ && !strong_.contains(code.binary.get())) return {};
    // A static function from a header has a copy in each object, and only its place shows that.
    const auto place = code.binary->place_at(code.address, Binary::Wanted::kFunction);
    if (place && place->is_declared) return fmt::format("{}:{}", place->path, place->line);
    // The clones of a global function are local symbols.
    Owner owner = owner_of(code);
    if (!originals_.contains(owner) && originals_.contains({owner.first, 0})) owner.second = 0;
    return fmt::format("{} {}", static_cast<const void*>(owner.first), owner.second);
  }

  std::span<const Function> all_;
  std::string_view stem_;
  bool is_external_;
  const std::vector<size_t>& members_;
  std::set<Owner> originals_;
  std::set<const Binary*> strong_;
};

constexpr std::string_view kCallOperator = "::operator()";

// The types of the lambdas that have code of their own. One that is in no template is also listed
// by its short name, because a type's text may depend on where in a symbol it stands.
std::set<std::string> lambdas_with_code(const Functions& functions) {
  std::set<std::string> types;
  const auto add = [&](const ElfFunction& symbol) {
    if (symbol.symbol.find("Ul") == std::string::npos &&
        symbol.symbol.find("$_") == std::string::npos)
      return;
    const std::string signature = signature_of(symbol.symbol);
    const size_t end = signature.rfind(kCallOperator, parameters_start(signature));
    if (end == std::string::npos) return;
    const std::string name = shortened(signature.substr(0, end));
    types.insert(signature.substr(0, end));
    if (name.find('<') == std::string::npos) types.insert(name);
  };
  for (const Function& function : functions) {
    if (function.symbol != nullptr && function.name.find(kCallOperator) != std::string::npos) {
      add(*function.symbol);
    }
    for (const ElfFunction* other : function.other_symbols) add(*other);
  }
  return types;
}

}  // namespace

void find_symbols(Function& code) {
  const std::span<const ElfFunction> symbols = code.binary->symbols_at(code.address);
  if (symbols.empty()) return;
  // Of a destructor's two symbols, the later in the alphabet is the one that its clones are named
  // for.
  const auto fit = [&](const ElfFunction& symbol) {
    return std::tuple(short_name_of(symbol.symbol) == code.name,
                      symbol.symbol.find('.') == std::string::npos, symbol.symbol);
  };
  code.symbol = &*std::ranges::max_element(symbols, {}, fit);
  for (const ElfFunction& symbol : symbols) {
    if (&symbol != code.symbol) code.other_symbols.push_back(&symbol);
  }
}

std::vector<size_t> group_namesakes(std::span<const Function> namesakes) {
  std::vector<size_t> leaders(namesakes.size());
  if (namesakes.size() == 1) return leaders;
  std::map<std::pair<const Binary*, uint64_t>, size_t> by_address;
  std::map<std::string, std::vector<size_t>> by_stem;
  for (size_t i = 0; i < namesakes.size(); i++) {
    const Function& code = namesakes[i];
    if (code.symbol != nullptr) {
      by_stem[without_clone_suffixes(code.symbol->symbol)].push_back(i);
    } else {
      leaders[i] = by_address.try_emplace({code.binary.get(), code.address}, i).first->second;
    }
  }
  for (const auto& [stem, members] : by_stem) Candidates(namesakes, stem, members).group(leaders);
  return leaders;
}

void name_inlined_lambdas(Functions& functions) {
  std::optional<std::set<std::string>> with_code;
  for (Function& function : functions) {
    if (function.symbol == nullptr || !is_invoker(function.name)) continue;
    const std::string type(invoked_lambda(function.signature()));
    if (type.empty()) continue;
    if (!with_code) with_code = lambdas_with_code(functions);
    const std::string name = shortened(type);
    if (with_code->contains(type) || with_code->contains(name)) continue;
    function.lambda = type;
    function.invoker = std::exchange(function.name, name + std::string(kCallOperator));
  }
}

}  // namespace ftrace::reader
