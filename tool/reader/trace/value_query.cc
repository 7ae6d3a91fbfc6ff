#include "tool/reader/trace/value_query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <compare>

#include "ftrace/format/names/glob.h"
#include "tool/reader/trace/value_text.h"
#include "tool/reader/trace/value_types.h"
#include "tool/reader/trace/values.h"

namespace ftrace::reader {
namespace {

using values::Comparison;
using values::Constant;
using values::Selector;

// What stands between the brackets of a structure or an array.
std::string_view members_of(std::string_view text) {
  const bool has_members = text.size() >= 2 && (text[0] == '{' || text[0] == '[');
  return has_members ? text.substr(1, text.size() - 2) : std::string_view();
}

std::optional<std::string_view> select(std::string_view text, const Selector& selector) {
  std::string_view members = members_of(text);
  for (int64_t index = 0; !members.empty(); index++) {
    std::string_view member = take_item(members);
    const std::string_view name = take_value_name(member);
    const bool is_meant = selector.kind == Selector::Kind::kIndex
                              ? name.empty() && index == selector.index
                              : name == selector.field;
    if (is_meant) return member;
  }
  return std::nullopt;
}

void list_with_fields(const std::string& name, std::string_view text,
                      std::vector<std::string>& names) {
  if (names.size() > kMaxListedNames || std::ranges::count(names, name) != 0) return;
  names.push_back(name);
  for (std::string_view members = members_of(text); !members.empty();) {
    std::string_view member = take_item(members);
    const std::string_view field = take_value_name(member);
    if (!field.empty()) list_with_fields(fmt::format("{}.{}", name, field), member, names);
  }
}

std::string absence_text(const Trace& trace, const std::vector<bool>& functions,
                         const std::string& name) {
  std::vector<std::string> names;
  for (SymbolId id = 0; id < trace.symbols.symbol_count(); id++) {
    const Symbol& symbol = trace.symbols.symbol(id);
    if (!functions[symbol.name]) continue;
    for (const NamedValue& value : named_values(trace.symbols, blank_values(symbol))) {
      list_with_fields(value.name, value.text, names);
    }
  }
  if (names.size() > kMaxListedNames) names.back() = kMoreValues;
  const auto count = static_cast<size_t>(std::ranges::count(functions, true));
  const NameId first = std::ranges::find(functions, true) - functions.begin();
  const std::string whose = count == functions.size() ? ""
                            : count == 1 ? fmt::format(" of {}", trace.symbols.name(first))
                                         : " of these functions";
  if (names.empty()) {
    return fmt::format("{} has no values{}; trace with --ftrace-args or --ftrace-value", trace.name,
                       whose);
  }
  return fmt::format("{} has no value \"{}\"{}; it has {}", trace.name, name, whose,
                     fmt::join(names, ", "));
}

bool is_ordered(Comparison comparison, std::partial_ordering order) {
  switch (comparison) {
    case Comparison::kEqual:
      return std::is_eq(order);
    case Comparison::kLess:
      return std::is_lt(order);
    case Comparison::kLessOrEqual:
      return std::is_lteq(order);
    case Comparison::kGreater:
      return std::is_gt(order);
    case Comparison::kGreaterOrEqual:
      return std::is_gteq(order);
    default:
      return !std::is_eq(order);
  }
}

// For a string that was cut, a comparison holds only if the known part is enough to decide it.
bool string_holds(const Unquoted& string, Comparison comparison, const std::string& constant) {
  if (comparison == Comparison::kGlob) {
    const bool has_open_end = constant.ends_with('*') && !constant.ends_with("\\*");
    return (!string.is_cut || has_open_end) && glob_matches(constant, string.bytes);
  }
  if (!string.is_cut) return is_ordered(comparison, string.bytes <=> constant);
  if (constant == string.bytes) return is_ordered(comparison, std::partial_ordering::greater);
  return !constant.starts_with(string.bytes) && is_ordered(comparison, string.bytes <=> constant);
}

}  // namespace

ValueQuery::ValueQuery(const Trace& trace, values::Expression value,
                       const std::vector<bool>& functions, const std::string& flag)
    : symbols_(trace.symbols), value_(std::move(value)), has_value_(functions.size()) {
  for (size_t count = 0; count <= value_.selectors.size(); count++) {
    names_.push_back(value_.name(count));
  }
  for (SymbolId id = 0; id < symbols_.symbol_count(); id++) {
    const Symbol& symbol = symbols_.symbol(id);
    if (!functions[symbol.name] || !find(blank_values(symbol))) continue;
    has_value_[symbol.name] = true;
    note_enums(symbol);
  }
  if (std::ranges::count(has_value_, true) == 0) {
    throw MissingValue(flag + ": " + absence_text(trace, functions, names_.back()));
  }
}

void ValueQuery::note_enums(const Symbol& symbol) {
  for (const auto& [name, number] : type_of(symbols_, symbol, value_).enums) {
    std::optional<__int128>& known = enums_.try_emplace({symbol.name, name}, number).first->second;
    if (known != number) known.reset();
  }
}

std::optional<std::string> ValueQuery::find(std::string_view values) const {
  std::optional<std::string> found;
  size_t matched = 0;
  for_each_value(symbols_, values, [&](std::string_view name, std::string_view text) {
    const size_t count = std::ranges::find(names_, name) - names_.begin();
    if (count == names_.size() || count < matched) return;
    std::optional<std::string_view> part = text;
    for (size_t i = count; i < value_.selectors.size() && part; i++) {
      part = select(*part, value_.selectors[i]);
    }
    if (!part) return;
    found = *part;
    matched = count;
  });
  return found;
}

std::string ValueQuery::text_in(const Frame& frame) const {
  const std::optional<std::string> found = find(frame.all_values());
  if (found) return *found == kMoreValues ? std::string(kUnknownValue) : *found;
  const bool has_succeeded =
      names_.back() == "error" && find_value(frame.all_values(), kResultSlot);
  return std::string(has_succeeded ? "none" : kUnknownValue);
}

Constant ValueQuery::read(const Frame& frame, std::string_view text) const {
  // A descriptor is followed by its file.
  Constant constant = values::read_constant(text.substr(0, text.find('<')));
  if (constant.real) return constant;
  const std::optional<Unquoted> character = unquoted(text, '\'');
  if (character && character->bytes.size() == 1) {
    constant.integer = static_cast<uint8_t>(character->bytes[0]);
  } else if (const auto named = enums_.find({frame.name, constant.text}); named != enums_.end()) {
    constant.integer = named->second;
  }
  if (constant.integer) constant.real = static_cast<double>(*constant.integer);
  return constant;
}

bool ValueQuery::holds(const Frame& frame, Comparison comparison, const Constant& constant) const {
  const std::string text = text_in(frame);
  if (text == kUnknownValue) return false;
  if (const std::optional<Unquoted> string = unquoted(text)) {
    const bool is_null =
        !constant.is_quoted && (constant.text == "NULL" || constant.text == "nullptr");
    if (is_null && comparison != Comparison::kGlob) return comparison == Comparison::kNotEqual;
    return string_holds(*string, comparison, constant.text);
  }
  // A string that could not be read shows as its address, which says nothing of its text.
  const bool wants_text = comparison == Comparison::kGlob || !constant.real;
  if (wants_text && (text.starts_with("0x") || text == "NULL")) return false;
  const std::optional<Unquoted> character = unquoted(text, '\'');
  const std::string& plain = character ? character->bytes : text;
  if (comparison == Comparison::kGlob) return glob_matches(constant.text, plain);
  if (!constant.is_quoted) {
    const Constant ours = read(frame, text);
    const Constant theirs = constant.real ? constant : read(frame, constant.text);
    if (ours.real && std::isnan(*ours.real)) return false;
    if (ours.integer && theirs.integer)
      return is_ordered(comparison, *ours.integer <=> *theirs.integer);
    if (ours.real && theirs.real) return is_ordered(comparison, *ours.real <=> *theirs.real);
  }
  return is_ordered(comparison, plain == constant.text ? std::partial_ordering::equivalent
                                                       : std::partial_ordering::unordered);
}

std::vector<bool> functions_with_values(const Trace& trace) {
  std::vector<bool> functions(trace.symbols.name_count());
  for (SymbolId id = 0; id < trace.symbols.symbol_count(); id++) {
    const Symbol& symbol = trace.symbols.symbol(id);
    if (symbol.is_system_call || symbol.description != 0) functions[symbol.name] = true;
  }
  return functions;
}

}  // namespace ftrace::reader
