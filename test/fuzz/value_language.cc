// The input is the argument of --ftrace-value or --ftrace-if. It is parsed or refused in one line,
// and a value's name parses to the same value.

#include "test/fuzz/fuzzer.h"
#include "tool/values/language.h"

namespace ftrace::test {
namespace {

void check(std::string_view input, const std::string& globs, const values::Expression& value) {
  require(!globs.empty() && input.starts_with(globs + ":"));
  const values::Expression again = values::parse_value(value.name());
  require(again.name() == value.name() && again.root == value.root &&
          again.selectors.size() == value.selectors.size());
}

template <typename Parse>
auto parsed(Parse parse, std::string_view input) -> std::optional<decltype(parse(input))> {
  try {
    return parse(input);
  } catch (const values::SyntaxError& error) {
    const std::string_view message = error.what();
    require(!message.empty() && message.find('\n') == std::string_view::npos);
    return {};
  }
}

}  // namespace

void fuzz(std::string_view input) {
  if (const auto flag = parsed(values::parse_value_flag, input)) {
    check(input, flag->globs, flag->value);
  }
  if (const auto flag = parsed(values::parse_condition_flag, input)) {
    check(input, flag->globs, flag->condition.value);
    const values::Constant& constant = flag->condition.constant;
    require(!constant.integer || (constant.real && !constant.is_quoted));
  }
}

}  // namespace ftrace::test
