#include "tool/values/conditions.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ftrace/format/names/glob.h"
#include "tool/values/display.h"
#include "tool/values/selection.h"

namespace ftrace::values {
namespace {

using Kind = Type::Kind;
using Op = value_plan::Op;

uint8_t outcomes_of(Comparison comparison) {
  using namespace value_plan;
  constexpr uint8_t kByComparison[] = {kEqual,   kLess | kGreater,  kLess,       kLess | kEqual,
                                       kGreater, kGreater | kEqual, kMatchesGlob};
  return kByComparison[static_cast<size_t>(comparison)];
}

Steps test_number(const Steps& value, uint64_t constant, bool is_signed, Comparison comparison) {
  return Steps().constant(constant).add(Op::kKeep).add(value).add(
      is_signed ? Op::kTestSigned : Op::kTestUnsigned, outcomes_of(comparison));
}

Steps test_text(Steps put, const Condition& condition, const KeepText& keep_text) {
  const std::string& text = condition.constant.text;
  if (text.size() > kMaxStringBytes)
    throw Misfit(fmt::format("a string to compare with has at most {} bytes", kMaxStringBytes));
  return put.add(Op::kTestText, outcomes_of(condition.comparison), text.size(), keep_text(text));
}

// The constant as Op::kOrderFloat would leave it.
template <typename Float, typename Bits>
int64_t ordered(Float number) {
  const int64_t magnitude = std::bit_cast<Bits>(std::abs(number));
  return number < 0 ? -magnitude : magnitude;
}

Steps test_float(const Object& object, const Condition& condition) {
  const uint64_t bytes = object.bits() / 8;
  const double real = *condition.constant.real;
  const int64_t constant = bytes == 4 ? ordered<float, int32_t>(static_cast<float>(real))
                                      : ordered<double, int64_t>(real);
  return test_number(object.load(0, bytes * 8, false).add(Op::kOrderFloat, bytes), constant, true,
                     condition.comparison);
}

Steps test_enumerators(const Object& object, const Condition& condition) {
  const Type& type = object.type();
  const bool is_glob = condition.comparison == Comparison::kGlob;
  std::string_view wanted = condition.constant.text;
  if (const size_t scope = wanted.rfind("::"); scope != std::string_view::npos)
    wanted.remove_prefix(scope + 2);
  const Steps value = object.load(0, object.bits(), type.is_signed());
  Steps tests;
  std::vector<std::string> names;
  for (const Enumerator& each : type.enumerators()) {
    names.emplace_back(each.name);
    if (is_glob ? !glob_matches(wanted, each.name) : wanted != each.name) continue;
    tests.add(test_number(value, each.value, type.is_signed(),
                          is_glob ? Comparison::kEqual : condition.comparison));
  }
  if (tests.all().empty()) {
    throw Misfit(fmt::format("{} cannot be {}; it can be {}", condition.value.name(),
                             condition.constant.text, list_of(names)));
  }
  return tests;
}

std::optional<__int128> integer_of(const Constant& constant, bool is_character) {
  constexpr double kLargest = 0x1p63;
  if (constant.integer) return constant.integer;
  if (is_character && constant.text.size() == 1) return static_cast<uint8_t>(constant.text[0]);
  if (constant.real && std::abs(*constant.real) < kLargest &&
      *constant.real == std::trunc(*constant.real))
    return static_cast<int64_t>(*constant.real);
  return {};
}

Steps test_integer(const Object& object, Format format, const Condition& condition) {
  const bool is_character = format == Format::kCharacter ||
                            (format == Format::kByType && object.type().is(Kind::kCharacter));
  const uint64_t bits = is_character ? std::min<uint64_t>(object.bits(), 8) : object.bits();
  std::optional<__int128> constant = integer_of(condition.constant, is_character);
  if (!constant) {
    throw Misfit(fmt::format("{} is an integer or a pointer, and {} is not{}",
                             condition.value.name(), condition.constant.text,
                             bits == 64 ? "; a string has the format /s" : ""));
  }
  bool is_signed = format == Format::kSigned ||
                   (format == Format::kByType && object.type().is_signed() && !is_character);
  // As in C, -1 is the largest unsigned number, and a signed one is unsigned beside a huge one.
  if (!is_signed && *constant < 0)
    constant = extended(static_cast<uint64_t>(*constant), bits, false);
  Steps value = object.load(0, bits, is_signed);
  if (!object.has_type() && is_signed) value.add(Op::kGuessSign);
  is_signed &= *constant <= INT64_MAX;
  return test_number(value, static_cast<uint64_t>(*constant), is_signed, condition.comparison);
}

// With no type and no format, the constant tells what the value is.
Format implied_format(const Condition& condition) {
  const Constant& constant = condition.constant;
  if (condition.comparison == Comparison::kGlob || !constant.real) return Format::kString;
  if (!constant.integer) return Format::kFloat;
  return constant.text.starts_with("0x") ? Format::kHex : Format::kSigned;
}

}  // namespace

Steps tests_of(const Condition& condition, const Layout* layout, std::string_view function,
               const KeepText& keep_text) {
  Expression value = condition.value;
  const Constant& constant = condition.constant;
  const bool is_glob = condition.comparison == Comparison::kGlob;
  if (value.root == Expression::Root::kCaller)
    return test_text(Steps().add(Op::kPutCaller), condition, keep_text);
  if (value.format == Format::kByType && !select(value, layout, function).has_type())
    value.format = implied_format(condition);
  const Object object = select(value, layout, function).dereferenced();
  const Type& type = object.type();
  check_format(object, value.format, value.name());

  const bool is_null = !constant.is_quoted && !is_glob && object.bits() == 64 &&
                       !type.is_record() && !type.is(Kind::kArray) &&
                       (constant.text == "NULL" || constant.text == "nullptr");
  if (is_null) return test_integer(object, Format::kHex, condition);
  if (const std::optional<Steps> put = string_steps(object, value.format))
    return test_text(*put, condition, keep_text);
  if (type.is(Kind::kEnum) && (is_glob || !constant.real))
    return test_enumerators(object, condition);

  const bool is_float =
      value.format == Format::kFloat || (type.is(Kind::kFloat) && value.format != Format::kHex);
  const bool is_number =
      !object.has_type() ||
      (type.kind() >= Kind::kInteger && type.kind() <= Kind::kPointer && !type.is(Kind::kComplex));
  if (!is_number || object.bits() == 0 || object.bits() > 64 || (is_float && object.bits() < 32)) {
    throw Misfit(fmt::format(
        "{} is neither a string nor a number of up to 8 bytes, so it cannot be compared",
        value.name()));
  }
  if (is_glob)
    throw Misfit(fmt::format("~ is for strings and enums, and {} is a number", value.name()));
  if (!is_float) return test_integer(object, value.format, condition);
  if (!constant.real || std::isnan(*constant.real))
    throw Misfit(fmt::format("{} is a number, and {} is not", value.name(), constant.text));
  return test_float(object, condition);
}

}  // namespace ftrace::values
