#include "tool/reader/analysis/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "tool/reader/program/names.h"

namespace ftrace::reader {
namespace {

constexpr NameId kNoMatch = UINT32_MAX;

enum Key { kByCode, kBySymbol, kByName, kKeys };

// A shared short name is not enough to match two functions whose symbols are known and differ.
bool may_match_by_name(const Function& a, const Function& b) {
  return a.symbol == nullptr || b.symbol == nullptr;
}

Renumbering unchanged(size_t count) {
  Renumbering numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<std::string> recognition_keys(const Function& function, bool is_only_of_its_name) {
  std::vector<std::string> keys(kKeys);
  const std::string& name = function.logged_name();
  if (function.binary != nullptr && !function.binary->module().build_id.empty()) {
    keys[kByCode] =
        fmt::format("code {} {} {}", function.address, name, function.binary->module().build_id);
  }
  if (function.symbol != nullptr) {
    const std::string stem = without_clone_suffixes(function.symbol->symbol);
    const bool needs_file = !is_only_of_its_name && !is_external_cxx(stem);
    keys[kBySymbol] =
        fmt::format("symbol {} {} {}", name, stem, needs_file ? function.symbol->file : "");
  }
  if (is_only_of_its_name) keys[kByName] = "name " + name;
  return keys;
}

}  // namespace

std::vector<Catalog::Keys> Catalog::keys_of(const Functions& functions) {
  std::unordered_map<std::string_view, size_t> namesakes;
  for (const Function& function : functions) namesakes[function.logged_name()]++;
  std::vector<Keys> keys;
  for (const Function& function : functions) {
    keys.push_back(recognition_keys(function, namesakes[function.logged_name()] == 1));
  }
  return keys;
}

void Catalog::remember(Keys keys, NameId id) {
  for (std::string& key : keys) {
    if (!key.empty()) by_key_.emplace(std::move(key), id);
  }
}

Renumbering Catalog::add(const Functions& functions) {
  // Most commands read one trace, so the first is not indexed until there is a second.
  if (functions_.empty()) {
    functions_ = functions;
    return unchanged(functions.size());
  }
  if (by_key_.empty()) {
    NameId id = 0;
    for (Keys& known : keys_of(functions_)) remember(std::move(known), id++);
  }

  std::vector<Keys> keys = keys_of(functions);
  Renumbering numbers(functions.size(), kNoMatch);
  std::vector<bool> taken(functions_.size());
  const auto fits = [&](int key, const Function& function, NameId known) {
    const Function& other = functions_[known];
    if (taken[known] || key == kByCode) return !taken[known];
    if (modules_ == Modules::kMayDiffer) return true;
    const bool same_module = function.binary == nullptr || other.binary == nullptr ||
                             function.module_name() == other.module_name();
    return same_module && (key != kByName || may_match_by_name(function, other));
  };
  for (int key = 0; key < kKeys; key++) {
    for (NameId id = 0; id < functions.size(); id++) {
      auto [known, end] = by_key_.equal_range(keys[id][key]);
      for (; known != end && numbers[id] == kNoMatch; ++known) {
        if (!fits(key, functions[id], known->second)) continue;
        numbers[id] = known->second;
        taken[known->second] = true;
      }
    }
  }

  for (NameId id = 0; id < functions.size(); id++) {
    if (numbers[id] == kNoMatch) {
      numbers[id] = functions_.size();
      functions_.push_back(functions[id]);
    } else if (functions_[numbers[id]].symbol == nullptr && functions[id].symbol != nullptr) {
      functions_[numbers[id]] = functions[id];
    } else {
      continue;
    }
    remember(std::move(keys[id]), numbers[id]);
  }
  return numbers;
}

void Catalog::merge_unpaired(Renumbering& a, Renumbering& b) {
  std::vector<int> sides(functions_.size());
  for (const Renumbering* numbers : {&a, &b}) {
    for (const NameId id : *numbers) sides[id]++;
  }
  std::unordered_map<std::string, std::vector<NameId>> by_name;
  for (NameId id = 0; id < functions_.size(); id++)
    by_name[functions_[id].logged_name()].push_back(id);

  Renumbering merged = unchanged(functions_.size());
  const auto is_in_doubt = [&](NameId id) {
    return sides[id] == 1 && functions_[id].symbol == nullptr;
  };
  for (const auto& [name, ids] : by_name) {
    if (ids.size() == 1 || std::ranges::none_of(ids, is_in_doubt)) continue;
    functions_[ids[0]] = {.name = name};
    for (const NameId id : ids) merged[id] = ids[0];
  }
  for (Renumbering* numbers : {&a, &b}) {
    for (NameId& id : *numbers) id = merged[id];
  }
}

}  // namespace ftrace::reader
