#include "tool/values/language.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace ftrace::values {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr int64_t kMaxIndex = 1'000'000'000;

constexpr std::pair<std::string_view, Comparison> kComparisons[] = {
    {"==", Comparison::kEqual},       {"!=", Comparison::kNotEqual},
    {"<=", Comparison::kLessOrEqual}, {">=", Comparison::kGreaterOrEqual},
    {"<", Comparison::kLess},         {">", Comparison::kGreater},
    {"~", Comparison::kGlob}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Both compilers allow `$` and UTF-8 in names.
bool is_name_byte(char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' ||
         (c & 0x80) != 0;
}

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// Short and on one line, for a message.
std::string in_quotes(std::string_view text) {
  std::string shown(text.substr(0, 40));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return "`" + shown + (text.size() > shown.size() ? "...`" : "`");
}

std::optional<__int128> read_integer(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  int base = 10;
  if (text.starts_with("0x") || text.starts_with("0X")) {
    base = 16;
    text.remove_prefix(2);
  } else if (text.starts_with('0')) {
    base = 8;
  }
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), magnitude, base);
  if (error != std::errc() || end != text.end()) return {};
  if (is_negative && magnitude > uint64_t{1} << 63) return {};
  return is_negative ? -__int128{magnitude} : __int128{magnitude};
}

// Removes one of C's escapes, whose backslash is gone, and returns the byte that it stands for.
char take_escape(std::string_view& text) {
  constexpr std::string_view kLetters = "abefnrtv\\'\"?";
  constexpr std::string_view kBytes = "\a\b\x1b\f\n\r\t\v\\'\"?";
  if (const size_t at = kLetters.find(text[0]); at != kNone) {
    text.remove_prefix(1);
    return kBytes[at];
  }
  const bool is_hex = text[0] == 'x';
  const std::string_view digits = is_hex ? text.substr(1, 2) : text.substr(0, 3);
  uint8_t byte = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, is_hex ? 16 : 8);
  if (error != std::errc()) {
    throw SyntaxError(in_quotes("\\" + std::string(text.substr(0, 3))) +
                      " is not one of C's escapes");
  }
  text.remove_prefix(end - text.begin());
  return static_cast<char>(byte);
}

// `text` begins with a quote.
std::string unquote(std::string_view text, bool is_glob) {
  const std::string_view whole = text;
  std::string bytes;
  text.remove_prefix(1);
  while (text.size() > 1 && text[0] != whole[0]) {
    const char c = text[0];
    text.remove_prefix(1);
    if (c != '\\') {
      bytes += c;
    } else if (is_glob && (text[0] == '*' || text[0] == '?' || text[0] == '\\')) {
      bytes += {c, text[0]};
      text.remove_prefix(1);
    } else {
      bytes += take_escape(text);
    }
  }
  if (text != whole.substr(0, 1)) {
    throw SyntaxError(in_quotes(whole) + " does not end at its closing quote");
  }
  return bytes;
}

Constant parse_constant(std::string_view text, bool is_glob) {
  if (text.empty()) throw SyntaxError("the constant is missing; the empty string is \"\"");
  if (text[0] != '"' && text[0] != '\'') return read_constant(text);
  Constant constant;
  constant.text = unquote(text, is_glob);
  if (text[0] == '\'' && constant.text.size() == 1) {
    constant.integer = static_cast<uint8_t>(constant.text[0]);
    constant.real = static_cast<uint8_t>(constant.text[0]);
  } else {
    constant.is_quoted = true;
  }
  return constant;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(trimmed(text)) {}

  std::string_view rest() const { return rest_; }

  Expression value() {
    Expression value = root();
    while (std::optional<Selector> next = selector()) {
      if (value.selectors.size() == kMaxSelectors) {
        throw SyntaxError("a value has at most " + std::to_string(kMaxSelectors) +
                          " fields and indices");
      }
      value.selectors.push_back(std::move(*next));
    }
    if (take("/")) value.format = format();
    if (value.root == Expression::Root::kCaller &&
        (!value.selectors.empty() || value.format != Format::kByType)) {
      throw SyntaxError("`caller` takes no field, index or format");
    }
    if (value.name().size() > kMaxValueText) {
      throw SyntaxError("a value has at most " + std::to_string(kMaxValueText) + " characters");
    }
    return value;
  }

  Comparison comparison() {
    for (const auto& [text, comparison] : kComparisons) {
      if (take(text)) return comparison;
    }
    expected("==, !=, <, <=, >, >= or ~");
  }

  [[noreturn]] void expected(const std::string& what) const {
    throw SyntaxError("expected " + what + " at " + (rest_.empty() ? "the end" : in_quotes(rest_)));
  }

 private:
  std::string_view take_bytes(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = trimmed(rest_.substr(taken.size()));
    return taken;
  }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    take_bytes(token.size());
    return true;
  }

  std::string_view name(const std::string& what) {
    if (rest_.empty() || is_digit(rest_[0]) || !is_name_byte(rest_[0])) expected(what);
    return take_bytes(std::ranges::find_if_not(rest_, is_name_byte) - rest_.begin());
  }

  Expression root() {
    if (rest_.starts_with('*')) throw SyntaxError("write p[0] for *p");
    const std::string_view text = name("a parameter, argN, result or caller");
    Expression value;
    value.root_text = text;
    if (text == "result") value.root = Expression::Root::kResult;
    if (text == "caller") value.root = Expression::Root::kCaller;
    if (text.size() > 3 && text.starts_with("arg") &&
        std::ranges::all_of(text.substr(3), is_digit)) {
      std::from_chars(text.begin() + 3, text.end(), value.position);
      // Any other, such as arg0, can only be a parameter's name.
      if (text[3] != '0' && value.position >= 1 && value.position <= kMaxPosition) {
        value.root = Expression::Root::kPosition;
      }
    }
    return value;
  }

  std::optional<Selector> selector() {
    if (take("->")) return Selector{Selector::Kind::kArrow, std::string(name("a field"))};
    if (take(".")) return Selector{Selector::Kind::kDot, std::string(name("a field"))};
    if (!take("[")) return {};
    const size_t end = rest_.find(']');
    const std::optional<__int128> index = read_integer(trimmed(rest_.substr(0, end)));
    if (end == kNone || !index) expected("a number and ]");
    if (*index > kMaxIndex || *index < -kMaxIndex) {
      throw SyntaxError("an index is at most " + std::to_string(kMaxIndex) + " from zero");
    }
    take_bytes(end + 1);
    return Selector{Selector::Kind::kIndex, "", static_cast<int64_t>(*index)};
  }

  Format format() {
    if (rest_.empty() || std::string_view("duxcfs").find(rest_[0]) == kNone ||
        (rest_.size() > 1 && is_name_byte(rest_[1]))) {
      expected("one of the formats d, u, x, c, f and s");
    }
    return static_cast<Format>(take_bytes(1)[0]);
  }

  std::string_view rest_;
};

// Where the colons are that are not part of a `::`.
std::vector<size_t> single_colons(std::string_view text) {
  std::vector<size_t> colons;
  for (size_t at = text.find(':'); at != kNone; at = text.find(':', at + 1)) {
    if (text.substr(at).starts_with("::")) {
      at++;
    } else {
      colons.push_back(at);
    }
  }
  return colons;
}

bool begins_a_condition(std::string_view text) {
  try {
    Parser parser(text);
    parser.value();
    parser.comparison();
    return true;
  } catch (const SyntaxError&) {
    return false;
  }
}

}  // namespace

std::string Expression::name(size_t count) const {
  std::string text = root_text;
  for (size_t i = 0; i < std::min(count, selectors.size()); i++) {
    const Selector& selector = selectors[i];
    if (selector.kind == Selector::Kind::kIndex) {
      text.append("[").append(std::to_string(selector.index)).append("]");
    } else {
      text.append(selector.kind == Selector::Kind::kArrow ? "->" : ".").append(selector.field);
    }
  }
  return text;
}

Constant read_constant(std::string_view text) {
  Constant constant;
  constant.text = text;
  constant.integer = read_integer(text);
  if (text == "true") constant.integer = 1;
  if (text == "false" || text == "NULL" || text == "nullptr") constant.integer = 0;
  if (constant.integer) {
    constant.real = static_cast<double>(*constant.integer);
    return constant;
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (error == std::errc() && end == text.end()) constant.real = real;
  return constant;
}

Expression parse_value(std::string_view text) {
  Parser parser(text);
  Expression value = parser.value();
  if (!parser.rest().empty()) parser.expected("->field, .field, [N] or a format such as /x");
  return value;
}

Condition parse_condition(std::string_view text) {
  Parser parser(text);
  Condition condition;
  condition.value = parser.value();
  condition.comparison = parser.comparison();
  condition.constant = parse_constant(parser.rest(), condition.comparison == Comparison::kGlob);
  return condition;
}

ValueFlag parse_value_flag(std::string_view text) {
  const std::vector<size_t> colons = single_colons(text);
  if (colons.empty() || colons.back() == 0) {
    throw SyntaxError("expected GLOB:VALUE, such as open_file:path");
  }
  return {std::string(text.substr(0, colons.back())), parse_value(text.substr(colons.back() + 1))};
}

ConditionFlag parse_condition_flag(std::string_view text) {
  const std::vector<size_t> colons = single_colons(text);
  // Every colon after the first comparison is the constant's. If there is none, the first colon
  // gives the message.
  auto colon = std::ranges::find_if(
      colons, [&](size_t at) { return begins_a_condition(text.substr(at + 1)); });
  if (colon == colons.end()) colon = colons.begin();
  if (colons.empty() || *colon == 0) {
    throw SyntaxError("expected GLOB:CONDITION, such as 'allocate:size>4096'");
  }
  return {std::string(text.substr(0, *colon)), parse_condition(text.substr(*colon + 1))};
}

}  // namespace ftrace::values
