#include "tool/reader/trace/values.h"

#include <fmt/format.h>

#include <map>

#include "ftrace/base/bytes.h"
#include "ftrace/format/call_values.h"
#include "ftrace/format/system_call_table.h"
#include "tool/reader/io/cursor.h"
#include "tool/reader/io/text.h"
#include "tool/reader/trace/value_text.h"

namespace ftrace::reader {
namespace {

constexpr size_t kMaxBytesOfOneValue = kMaxValuesBytes + sizeof(uint32_t);
constexpr size_t kMaxBytesOfOneCall = 16 * kMaxValuesBytes;
// Every byte of a call's data may take an escape, and a description adds text of its own.
constexpr size_t kValueRoom = 8 * kMaxValuesBytes;

struct Data {
  std::string_view description;
  std::string_view bytes;
};

// With no such record, the description is empty.
Data find_data(const Symbols& symbols, std::string_view values, FunctionSlot slot) {
  const std::string_view record = find_value(values, slot).value_or("");
  return {symbols.description(try_load<uint32_t>(record).value_or(0)),
          tail(record, sizeof(uint32_t))};
}

bool is_of_a_function(std::string_view values) {
  const std::optional<Value> first = take_value(values);
  return first && first->slot >= kArgumentData && first->slot <= kLoggedResults;
}

void visit_data(std::string_view description, std::string_view data, const ValueVisitor& visit) {
  ValueFormatter formatter(description, data);
  char room[kValueRoom];
  for (std::string_view name; !(name = formatter.next_name()).empty();) {
    visit(name, formatter.value(room));
  }
}

void visit_logged(std::string_view list, const ValueVisitor& visit) {
  while (!list.empty()) {
    std::string_view item = take_item(list);
    const std::string_view name = take_value_name(item);
    if (!name.empty()) visit(name, item);
  }
}

void visit_system_call(std::string_view values, const ValueVisitor& visit) {
  std::map<uint8_t, std::string_view> latest;
  while (const std::optional<Value> value = take_value(values)) latest[value->slot] = value->text;
  for (const auto& [slot, text] : latest) {
    if (slot == 0 || slot > kErrorSlot) continue;
    visit(slot == kResultSlot  ? "result"
          : slot == kErrorSlot ? "error"
                               : fmt::format("arg{}", slot),
          text);
  }
}

std::string_view kinds_of(std::string_view name) {
  static const auto kKinds = [] {
    std::map<std::string_view, std::string_view> kinds;
    for (syscalls::NameTable table :
         {syscalls::common_signatures(), syscalls::further_signatures()}) {
      for (syscalls::Named entry = {}; table.take(entry);) {
        const std::string_view call = take_field(entry.text, '(');
        kinds[call] = entry.text;
      }
    }
    return kinds;
  }();
  const auto found = kKinds.find(tail(name, kSystemCallPrefix.size()));
  return found != kKinds.end() ? found->second : "";
}

}  // namespace

void for_each_value(const Symbols& symbols, std::string_view values, const ValueVisitor& visit) {
  if (!is_of_a_function(values)) return visit_system_call(values, visit);
  const Data arguments = find_data(symbols, values, kArgumentData);
  visit_data(arguments.description, arguments.bytes, visit);
  visit_logged(find_value(values, kLoggedArguments).value_or(""), visit);
  const Data results = find_data(symbols, values, kResultData);
  visit_data(results_description(results.description), results.bytes, visit);
  if (std::optional<std::string_view> logged = find_value(values, kLoggedResults)) {
    const std::string_view result = take_item(*logged);
    visit("result", result == kMoreValues ? kUnknownValue : result);
    visit_logged(*logged, visit);
  }
}

std::vector<NamedValue> named_values(const Symbols& symbols, std::string_view values) {
  std::vector<NamedValue> named;
  for_each_value(symbols, values, [&](std::string_view name, std::string_view text) {
    named.push_back({printable(name), printable(text)});
  });
  return named;
}

std::string json_object(const std::vector<NamedValue>& values) {
  std::string fields;
  for (const NamedValue& value : values) {
    fields += fmt::format("{}{}: {}", fields.empty() ? "" : ", ", json_string(value.name),
                          json_value(value.text));
  }
  return "{" + fields + "}";
}

std::string entry_text(const Symbols& symbols, std::string_view name, std::string_view values) {
  if (const std::optional<std::string_view> logged = find_value(values, kLoggedArguments)) {
    return fmt::format("{}({})", name, printable(*logged));
  }
  const Data data = find_data(symbols, values, kArgumentData);
  char room[kMaxNameBytes];
  return std::string(arguments_text(name, data.description, data.bytes, room));
}

std::string exit_text(const Symbols& symbols, std::string_view name, std::string_view values) {
  if (const std::optional<std::string_view> logged = find_value(values, kLoggedResults)) {
    return fmt::format("{} = {}", name, printable(*logged));
  }
  const Data data = find_data(symbols, values, kResultData);
  char room[kMaxNameBytes];
  return std::string(results_text(name, data.description, data.bytes, room));
}

std::string values_text(const Symbols& symbols, std::string_view values) {
  if (values.empty()) return {};
  if (is_of_a_function(values)) {
    return entry_text(symbols, "", values) + exit_text(symbols, "", values);
  }
  char room[kMaxNameBytes];
  return std::string(system_call_text("", values, {}, room));
}

bool has_function_results(std::string_view values) {
  return find_value(values, kResultData) || find_value(values, kLoggedResults);
}

std::string files_named_by(std::string_view name, std::string_view values) {
  std::string files;
  uint8_t slot = 1;
  for (const char kind : kinds_of(name)) {
    if (std::string_view("seDa").find(kind) != std::string_view::npos) {
      files += find_value(values, slot).value_or("");
    }
    slot++;
  }
  return files;
}

void add_value(std::string& values, uint8_t slot, std::string_view text) {
  text = head(text, kMaxBytesOfOneValue);
  values += bytes_of(ValueHead{ValueKind::kText, slot, static_cast<uint16_t>(text.size())});
  values += text;
}

void add_data(std::string& values, FunctionSlot slot, uint32_t description, std::string_view data) {
  data = head(data, kMaxValuesBytes);
  const auto bytes = static_cast<uint16_t>(sizeof description + data.size());
  values += bytes_of(ValueHead{ValueKind::kText, slot, bytes});
  values += bytes_of(description);
  values += data;
}

void add_values(std::string& values, std::string_view record) {
  while (const std::optional<Value> value = take_value(record)) {
    if (values.size() < kMaxBytesOfOneCall) add_value(values, value->slot, value->text);
  }
}

}  // namespace ftrace::reader
