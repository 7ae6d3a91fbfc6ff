#include "tool/reader/trace/value_types.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "ftrace/format/call_values.h"
#include "tool/reader/io/cursor.h"
#include "tool/reader/trace/value_text.h"
#include "tool/reader/trace/values.h"

namespace ftrace::reader {
namespace {

constexpr uint8_t kMaxSystemCallArguments = 6;

bool is_part_of(const values::Expression& value, std::string_view name) {
  for (size_t count = 0; count <= value.selectors.size(); count++) {
    if (value.name(count) == name) return true;
  }
  return false;
}

}  // namespace

std::string blank_values(const Symbol& symbol) {
  std::string values;
  if (symbol.is_system_call) {
    for (uint8_t slot = 1; slot <= kMaxSystemCallArguments; slot++) {
      add_value(values, slot, kUnknownValue);
    }
    add_value(values, kResultSlot, kUnknownValue);
    add_value(values, kErrorSlot, kUnknownValue);
  } else if (symbol.description != 0) {
    add_data(values, kArgumentData, symbol.description, {});
    add_data(values, kResultData, symbol.description, {});
  }
  return values;
}

ValueType type_of(const Symbols& symbols, const Symbol& symbol, const values::Expression& value) {
  ValueType type = {.has_text = symbol.is_system_call && value.name() != "result", .enums = {}};
  std::string_view description = symbols.description(symbol.description);
  bool is_ours = false;
  while (const std::optional<PieceHead> piece = try_load<PieceHead>(description)) {
    std::string_view bytes = head(tail(description, sizeof *piece), piece->bytes);
    description = tail(description, sizeof *piece + piece->bytes);
    if (piece->kind == PieceKind::kName) is_ours = is_part_of(value, bytes);
    if (!is_ours) continue;
    type.has_text |= piece->kind == PieceKind::kCharacter || piece->kind >= PieceKind::kString;
    const bool is_signed = piece->kind == PieceKind::kSigned;
    if (!is_signed && piece->kind != PieceKind::kUnsigned) continue;
    while (const std::optional<uint64_t> bits = try_load<uint64_t>(bytes)) {
      bytes.remove_prefix(sizeof *bits);
      type.enums.emplace_back(take_field(bytes, '\0'),
                              is_signed ? __int128{static_cast<int64_t>(*bits)} : __int128{*bits});
    }
  }
  return type;
}

void check_constant(const Symbols& symbols, const ValueQuery& query,
                    const values::Condition& condition, const std::string& flag) {
  const values::Constant& constant = condition.constant;
  if (constant.real || condition.comparison == values::Comparison::kGlob) return;
  std::set<std::string> enums;
  for (SymbolId id = 0; id < symbols.symbol_count(); id++) {
    const Symbol& symbol = symbols.symbol(id);
    if (!query.functions()[symbol.name]) continue;
    const std::string blank = blank_values(symbol);
    Frame frame = {};
    frame.values = &blank;
    const std::string sample = query.text_in(frame);
    const ValueType type = type_of(symbols, symbol, condition.value);
    if (type.has_text || (sample != kUnknownValue && !is_decimal(sample))) return;
    for (const auto& [name, number] : type.enums) enums.insert(name);
  }
  if (enums.contains(constant.text)) return;
  std::vector<std::string_view> names(enums.begin(), enums.end());
  if (names.size() > kMaxListedNames) {
    names.resize(kMaxListedNames);
    names.push_back(kMoreValues);
  }
  throw Error(fmt::format("{}: {} is a number{}{}, and \"{}\" is not", flag, condition.value.name(),
                          names.empty() ? "" : " or one of ", fmt::join(names, ", "),
                          constant.text));
}

}  // namespace ftrace::reader
