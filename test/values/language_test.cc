#include "tool/values/language.h"

#include <gmock/gmock.h>

namespace ftrace::values {
namespace {

using testing::HasSubstr;

template <typename Parse>
std::string error_of(Parse parse, std::string_view text) {
  try {
    parse(text);
  } catch (const SyntaxError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Language, AValueIsNamedByItsTextWithoutTheFormat) {
  const Expression value = parse_value(" c -> argv[ 0x10 ]->ptr.x[-1] /s");
  EXPECT_EQ(value.root, Expression::Root::kParameter);
  EXPECT_EQ(value.name(), "c->argv[16]->ptr.x[-1]");
  EXPECT_EQ(value.name(1), "c->argv");
  EXPECT_EQ(value.format, Format::kString);
}

TEST(Language, KnowsPositionsTheResultAndTheCaller) {
  EXPECT_EQ(parse_value("arg12/x").position, 12u);
  EXPECT_EQ(parse_value("arg12/x").root, Expression::Root::kPosition);
  EXPECT_EQ(parse_value("result").root, Expression::Root::kResult);
  EXPECT_EQ(parse_value("caller").root, Expression::Root::kCaller);
  for (const char* name : {"arg", "arg0", "argv", "arg1x", "results", "größe"}) {
    EXPECT_EQ(parse_value(name).root, Expression::Root::kParameter) << name;
  }
}

TEST(Language, FlagsSplitOutsideScopesAndConstants) {
  EXPECT_EQ(parse_value_flag("db::Pager::get,f[abi:cxx11]:this->size").globs,
            "db::Pager::get,f[abi:cxx11]");
  const ConditionFlag flag = parse_condition_flag("a::operator==,f[abi:cxx11]:key==user:id==7");
  EXPECT_EQ(flag.globs, "a::operator==,f[abi:cxx11]");
  EXPECT_EQ(flag.condition.value.name(), "key");
  EXPECT_EQ(flag.condition.constant.text, "user:id==7");
  EXPECT_EQ(parse_condition_flag("f:mode==Mode::kRead").condition.constant.text, "Mode::kRead");
}

TEST(Language, KnowsEachComparison) {
  const std::pair<const char*, Comparison> cases[] = {
      {"p->n==1", Comparison::kEqual},  {"n != 1", Comparison::kNotEqual},
      {"n<-1", Comparison::kLess},      {"n/u<=1", Comparison::kLessOrEqual},
      {"p->n>1", Comparison::kGreater}, {"n>=1", Comparison::kGreaterOrEqual},
      {"p/s~/etc/*", Comparison::kGlob}};
  for (const auto& [text, comparison] : cases) {
    EXPECT_EQ(parse_condition(text).comparison, comparison) << text;
  }
}

TEST(Language, AConstantHasEachOfItsReadings) {
  const auto constant = [](const std::string& text) {
    return parse_condition("x==" + text).constant;
  };
  const std::pair<const char*, __int128> integers[] = {
      {"0", 0},    {"-5", -5},  {"0x1F", 31},  {"0644", 420},
      {"true", 1}, {"NULL", 0}, {"'\\n'", 10}, {"18446744073709551615", UINT64_MAX}};
  for (const auto& [text, integer] : integers) EXPECT_TRUE(constant(text).integer == integer);
  EXPECT_EQ(constant("-2.5e1").real, -25);
  EXPECT_FALSE(constant("2.5").integer);
  EXPECT_FALSE(constant("READ_ONLY").real);
  EXPECT_FALSE(constant("\"12\"").integer);
  EXPECT_EQ(constant(R"(" a\"\x41\101\t")").text, " a\"AA\t");
  EXPECT_EQ(parse_condition(R"(x~"a\*\n*")").constant.text, "a\\*\n*");
}

TEST(Language, AMistakeIsNamed) {
  EXPECT_THAT(error_of(parse_value_flag, "a::b"), HasSubstr("expected GLOB:VALUE"));
  EXPECT_THAT(error_of(parse_value_flag, ":x"), HasSubstr("expected GLOB:VALUE"));
  EXPECT_EQ(error_of(parse_value, "p->"), "expected a field at the end");
  EXPECT_EQ(error_of(parse_value, "p[i]"), "expected a number and ] at `i]`");
  EXPECT_THAT(error_of(parse_value, "p/q"), HasSubstr("formats d, u, x, c, f and s at `q`"));
  EXPECT_EQ(error_of(parse_value, "*p"), "write p[0] for *p");
  EXPECT_THAT(error_of(parse_value, "caller/x"), HasSubstr("takes no field"));
  EXPECT_THAT(error_of(parse_value, "a.b.c.d.e.f.g.h.i.j.k.l.m.n"), HasSubstr("at most 12"));
  EXPECT_THAT(error_of(parse_value, std::string(201, 'a')), HasSubstr("at most 200"));
  EXPECT_EQ(error_of(parse_condition_flag, "f:n=1"), "expected ==, !=, <, <=, >, >= or ~ at `=1`");
  EXPECT_THAT(error_of(parse_condition, "n=="), HasSubstr("the constant is missing"));
  EXPECT_THAT(error_of(parse_condition, "n==\"a"), HasSubstr("closing quote"));
  EXPECT_THAT(error_of(parse_condition, "n==\"a\\\""), HasSubstr("closing quote"));
  EXPECT_THAT(error_of(parse_condition, "n==\"\\q\""), HasSubstr("not one of C's escapes"));
}

}  // namespace
}  // namespace ftrace::values
