// The little language of --ftrace-value, --ftrace-if and --where. It knows nothing of types, and
// needs no library.
//
//   VALUE      ROOT { ->field | .field | [N] } [ /d | /u | /x | /c | /f | /s ]
//   CONDITION  VALUE ( == | != | < | <= | > | >= | ~ ) CONSTANT
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ftrace::values {

inline constexpr size_t kMaxValueText = 200;
inline constexpr size_t kMaxSelectors = 12;
inline constexpr uint32_t kMaxPosition = 64;

// One line that says what is wrong. It does not name the flag.
class SyntaxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Format : char {
  kByType = 0,
  kSigned = 'd',
  kUnsigned = 'u',
  kHex = 'x',
  kCharacter = 'c',
  kFloat = 'f',
  kString = 's',
};

struct Selector {
  enum class Kind { kArrow, kDot, kIndex };
  Kind kind;
  std::string field;
  int64_t index = 0;
};

struct Expression {
  enum class Root { kParameter, kPosition, kResult, kCaller };
  Root root = Root::kParameter;
  std::string root_text;
  uint32_t position = 0;  // The N of argN.
  std::vector<Selector> selectors;
  Format format = Format::kByType;

  // The value's name in a trace: its text with no format and no spaces. With `count`, the part
  // that ends after so many selectors.
  std::string name(size_t count = SIZE_MAX) const;
};

enum class Comparison { kEqual, kNotEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual, kGlob };

// What a constant means depends on the value that it is compared with, so this holds every way to
// interpret it.
struct Constant {
  // With no quotes, and with C's escapes undone if it had quotes. A glob keeps `\*`, `\?` and `\\`.
  std::string text;
  bool is_quoted = false;  // In double quotes, which make it a string and nothing else.
  // Also for 0x1f, 0644, 'c', true, false, NULL and nullptr. It fits int64_t or uint64_t.
  std::optional<__int128> integer;
  std::optional<double> real;  // Every integer has one too.
};

struct Condition {
  Expression value;
  Comparison comparison = Comparison::kEqual;
  Constant constant;
};

// `globs` is a comma-separated list.
struct ValueFlag {
  std::string globs;
  Expression value;
};
struct ConditionFlag {
  std::string globs;
  Condition condition;
};

// Each throws a SyntaxError.
Expression parse_value(std::string_view text);
Condition parse_condition(std::string_view text);
ValueFlag parse_value_flag(std::string_view text);          // GLOB:VALUE
ConditionFlag parse_condition_flag(std::string_view text);  // GLOB:CONDITION

// Interprets a text that has no quotes, such as a value that a trace shows.
Constant read_constant(std::string_view text);

}  // namespace ftrace::values
