#include "tool/reader/trace/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "ftrace/format/names/aliases.h"
#include "tool/reader/io/text.h"
#include "tool/reader/program/names.h"

namespace ftrace::reader {
namespace {

using Texts = std::vector<std::string>;

// Past this depth, a label has all of its template arguments.
constexpr int kMostElidedDepth = 3;

size_t count_distinct(const Texts& texts) {
  return std::set<std::string_view>(texts.begin(), texts.end()).size();
}

// Several ways to write a function, the last being its signature.
Texts spellings_of(const Function& function) {
  const std::string signature = function.name_in(NameStyle::kFull);
  const size_t split = parameters_start(signature);
  const std::string_view name = std::string_view(signature).substr(0, split);
  Texts texts;
  for (int depth = 0; depth <= kMostElidedDepth; depth++) {
    const std::string head = depth == 0 ? function.name : elide_templates(name, depth);
    texts.push_back(head);
    texts.push_back(first_template_arguments(head));
    texts.push_back(head + elide_templates(signature.substr(split), depth));
  }
  texts.emplace_back(name);
  texts.push_back(signature);
  return texts;
}

std::string variant_clue(const Function& function) { return std::string(function.variant()); }

std::string file_clue(const Function& function) {
  if (const auto place = function.source()) return printable(file_name(place->path));
  return function.symbol != nullptr ? printable(file_name(function.symbol->file)) : "";
}

std::string line_clue(const Function& function) {
  const auto place = function.source();
  return place ? place->text() : "";
}

std::string module_clue(const Function& function) { return function.module_name(); }

std::string address_clue(const Function& function) {
  if (function.binary == nullptr) return {};
  return fmt::format("{}+{:#x}", function.module_name(), function.address);
}

std::string build_clue(const Function& function) {
  if (function.binary == nullptr) return {};
  const Module& module = function.binary->module();
  return printable(module.path) + " " + hex_text(module.build_id.substr(0, 4));
}

// What may tell apart functions of one signature, the most helpful first.
constexpr std::string (*kClues[])(const Function&) = {variant_clue, file_clue,    line_clue,
                                                      module_clue,  address_clue, build_clue};

std::string aliases_text(const Function& function) {
  if (function.symbol == nullptr) return function.alias_note;
  Texts names = function.aliases();
  std::erase_if(names, [](const std::string& name) { return !is_shown_alias(name); });
  if (names.empty()) return {};
  std::string text = std::string(kAliasesStart) + names[0];
  for (size_t i = 1; i < std::min(names.size(), kMostShownAliases); i++) text += ", " + names[i];
  if (names.size() > kMostShownAliases)
    text += fmt::format(", {} more", names.size() - kMostShownAliases);
  return text + "]";
}

}  // namespace

Labels::Labels(const Functions& functions, std::vector<NameId> shown, NameStyle style)
    : functions_(functions) {
  std::ranges::sort(shown);
  shown.erase(std::unique(shown.begin(), shown.end()), shown.end());
  for (const NameId id : shown) labels_[id] = functions[id].name_in(style);
  if (style == NameStyle::kShort) {
    for (const Group& group : lookalikes(shown)) add_types(group);
  }
  for (const Group& group : lookalikes(shown)) add_places(group, 0);
  for (auto& [id, label] : labels_) label += aliases_text(functions[id]);
}

std::vector<Labels::Group> Labels::lookalikes(const Group& group) const {
  std::map<std::string_view, Group> by_label;
  for (const NameId id : group) by_label[labels_.at(id)].push_back(id);
  std::vector<Group> groups;
  for (auto& [label, ids] : by_label) {
    if (ids.size() > 1) groups.push_back(std::move(ids));
  }
  return groups;
}

// Takes the shortest spelling that tells apart as many of the group as their signatures do.
void Labels::add_types(const Group& group) {
  std::vector<Texts> choices;
  for (const NameId id : group) {
    Texts spellings = spellings_of(functions_[id]);
    choices.resize(spellings.size());
    for (size_t i = 0; i < spellings.size(); i++) choices[i].push_back(std::move(spellings[i]));
  }
  const auto cost = [](const Texts& texts) {
    size_t bytes = 0;
    for (const std::string& text : texts) bytes += text.size();
    return std::pair(texts.size() - count_distinct(texts), bytes);
  };
  const Texts& best = *std::ranges::min_element(choices, {}, cost);
  if (count_distinct(best) == 1) return;
  for (size_t i = 0; i < group.size(); i++) labels_[group[i]] = best[i];
}

void Labels::add_places(const Group& group, size_t first_clue) {
  for (size_t clue = first_clue; clue < std::size(kClues); clue++) {
    Texts texts;
    for (const NameId id : group) texts.push_back(kClues[clue](functions_[id]));
    if (count_distinct(texts) == 1) continue;
    for (size_t i = 0; i < group.size(); i++) {
      if (!texts[i].empty()) labels_[group[i]] += " [" + texts[i] + "]";
    }
    for (const Group& rest : lookalikes(group)) add_places(rest, clue + 1);
    return;
  }
}

}  // namespace ftrace::reader
