#include "tool/reader/trace/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "ftrace/base/bytes.h"
#include "ftrace/format/system_call_table.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

constexpr size_t kMaxBytesOfOneCall = 16 * kMaxValuesBytes;
constexpr size_t kMaxHeldWaits = 64;

// A leading 0 makes it octal.
bool is_decimal(std::string_view text) {
  if (text == "0") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text[0] != '0' &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Takes one of C's escapes, after its backslash.
char take_escape(std::string_view& text) {
  const auto is_octal = [](char c) { return c >= '0' && c <= '7'; };
  const std::string_view digits = head(text, 3);
  if (digits.size() == 3 && std::ranges::all_of(digits, is_octal)) {
    text.remove_prefix(digits.size());
    return static_cast<char>((digits[0] - '0') << 6 | (digits[1] - '0') << 3 | (digits[2] - '0'));
  }
  // A saved log has \xNN, which is how the byte would be shown again.
  if (text.empty() || text[0] == 'x') return '\\';
  const char letter = text[0];
  text.remove_prefix(1);
  const size_t control = std::string_view("tnvfr").find(letter);
  return control != std::string_view::npos ? static_cast<char>('\t' + control) : letter;
}

// Nothing unless the text is one whole string.
std::optional<std::string> unquoted(std::string_view text) {
  if (!text.starts_with('"')) return std::nullopt;
  text.remove_prefix(1);
  std::string plain;
  while (!text.empty() && text[0] != '"') {
    const char c = text[0];
    text.remove_prefix(1);
    plain += c == '\\' ? take_escape(text) : c;
  }
  return text == "\"" ? std::optional(plain) : std::nullopt;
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

std::vector<NamedValue> named_values(std::string_view values) {
  std::map<uint8_t, std::string_view> latest;
  while (const std::optional<Value> value = take_value(values)) latest[value->slot] = value->text;
  std::vector<NamedValue> named;
  for (const auto& [slot, text] : latest) {
    if (slot == 0 || slot > kErrorSlot) continue;
    named.push_back({slot == kResultSlot  ? "result"
                     : slot == kErrorSlot ? "error"
                                          : fmt::format("arg{}", slot),
                     printable(unquoted(text).value_or(std::string(text))), is_decimal(text)});
  }
  return named;
}

std::string json_object(const std::vector<NamedValue>& values) {
  std::string fields;
  for (const NamedValue& value : values) {
    fields += fmt::format(R"({}"{}": {})", fields.empty() ? "" : ", ", value.name,
                          value.is_integer ? value.text : json_string(value.text));
  }
  return "{" + fields + "}";
}

std::string call_text(std::string_view name, std::string_view values) {
  char text[kMaxNameBytes];
  return std::string(system_call_text(name, values, {}, text));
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
  text = head(text, kMaxValuesBytes);
  values += bytes_of(ValueHead{ValueKind::kText, slot, static_cast<uint16_t>(text.size())});
  values += text;
}

void add_values(std::string& values, std::string_view record) {
  while (const std::optional<Value> value = take_value(record)) {
    if (values.size() < kMaxBytesOfOneCall) add_value(values, value->slot, value->text);
  }
}

void ValueGatherer::release() {
  if (!held_) return;
  held_->values = open_.back().get();
  next_.enter(*held_);
  held_.reset();
  for (const Wait& wait : held_waits_) next_.wait(wait);
  held_waits_.clear();
}

void ValueGatherer::enter(const Frame& frame) {
  release();
  held_ = frame;
  open_.emplace_back();
}

void ValueGatherer::leave(const Frame& frame, uint64_t end_ns, Exit exit) {
  release();
  Frame whole = frame;
  whole.values = open_.back().get();
  next_.leave(whole, end_ns, exit);
  open_.pop_back();
}

void ValueGatherer::values(std::string_view record) {
  if (open_.back() == nullptr) open_.back() = std::make_unique<std::string>();
  add_values(*open_.back(), record);
}

void ValueGatherer::mark(const Marker& marker) {
  release();
  next_.mark(marker);
}

void ValueGatherer::gap(const Gap& gap) {
  release();
  next_.gap(gap);
}

void ValueGatherer::wait(const Wait& wait) {
  if (held_waits_.size() == kMaxHeldWaits) release();
  held_ ? held_waits_.push_back(wait) : next_.wait(wait);
}

void ValueGatherer::slow_call() {
  release();
  next_.slow_call();
}

}  // namespace ftrace::reader
