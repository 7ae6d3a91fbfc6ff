#include "test/values/generator.h"

#include <fmt/format.h>

#include <vector>

#include "test/values/random_types.h"

namespace ftrace::test {
namespace {

using Kind = RandomType::Kind;

// So that a call fits a line of the log.
constexpr size_t kMostLeaves = 24;
constexpr int kCallsOfEach = 3;

constexpr char kPrelude[] = R"(
volatile long integers;
volatile double floats;
volatile int zero;
OPAQUE void escape(const void* address) { integers = (long)address; }
OPAQUE void begin_call(int number) { integers = number; }
)";

struct Parameter {
  std::string name;
  const RandomType* type;
  bool is_reference = false;
  std::string constant = {};  // If it is not empty, every call passes this value.
};

class Function {
 public:
  Function(Dice& dice, RandomTypes& types, int number, bool is_cxx)
      : dice_(dice), name_(fmt::format("f{}", number)), is_plain_(number % 3 == 0) {
    size_t leaves = 0;
    for (size_t count = dice.below(dice.one_in(3) ? 16 : 6); count > 0; count--) {
      Parameter parameter = {fmt::format("p{}", parameters_.size() + 1), &types.any()};
      if ((leaves += parameter.type->leaves()) > kMostLeaves) break;
      parameter.is_reference = is_cxx && parameter.type->leaves() == 1 && dice.one_in(6);
      if (dice.one_in(8)) parameter.constant = parameter.type->value(dice);
      parameters_.push_back(parameter);
    }
    if (!dice.one_in(5)) result_ = &types.any();
    is_variadic_ = !parameters_.empty() && dice.one_in(12);
    is_old_style_ = !is_cxx && !is_variadic_ && dice.one_in(8);
    is_result_used_ = !dice.one_in(4);
    is_result_fixed_ = dice.one_in(8);
    if (result_ != nullptr) fixed_result_ = result_->value(dice);
  }

  std::string definition() {
    std::string list;
    std::string declarations;
    for (const Parameter& each : parameters_) {
      const std::string declaration =
          fmt::format("{}{} {}", each.type->name, each.is_reference ? " const&" : "", each.name);
      list += (list.empty() ? "" : ", ") + (is_old_style_ ? each.name : declaration);
      if (is_old_style_) declarations += declaration + "; ";
    }
    if (is_variadic_) list += ", ...";
    const bool is_static = !is_plain_ && !dice_.one_in(4);
    // Only a function that may be inlined is split into a head and a part.
    const bool may_be_split = !is_plain_ && dice_.one_in(6);
    std::string code = result_ != nullptr ? fmt::format("{} next_{};\n", result_->name, name_) : "";
    code += fmt::format("{}{}{} {}({}) {}{{\n", is_static ? "static " : "",
                        may_be_split ? "" : "__attribute__((noinline)) ",
                        result_ != nullptr ? result_->name : "void", name_,
                        list.empty() && !is_old_style_ ? "void" : list, declarations);
    if (may_be_split) code += "  if (__builtin_expect(zero == 1, 1)) " + returning();
    for (const Parameter& each : parameters_) code += is_plain_ ? "" : first_assignment(each);
    code += "  integers = __LINE__;\n";
    for (const Parameter& each : parameters_) code += "  " + use_of(each) + "\n";
    for (int i = 0; may_be_split && i < 12; i++) code += "  escape(table + zero);\n";
    return code + "  " + returning() + "}\n";
  }

  std::string call(int number) {
    std::string code = "{\n";
    std::string printing =
        fmt::format("say(\"{} {}{}\");", number, name_, parameters_.empty() ? "" : "(");
    std::string list;
    for (const Parameter& each : parameters_) {
      code += fmt::format("  {} {} = {};\n", each.type->name, each.name,
                          each.constant.empty() ? each.type->value(dice_) : each.constant);
      printing += fmt::format("say(\"{}{}=\");", list.empty() ? "" : ", ", each.name);
      printing += each.type->printing(each.name);
      list += (list.empty() ? "" : ", ") + each.name;
    }
    code += fmt::format("  {} say(\"{}\\n\");\n", printing, parameters_.empty() ? "" : ")");
    if (is_variadic_) list += ", 1, 2.5";
    if (result_ != nullptr) {
      code += fmt::format("  {} result = {}; next_{} = result;\n", result_->name,
                          is_result_fixed_ ? fixed_result_ : result_->value(dice_), name_);
    }
    const std::string callee =
        number % 16 == 0 ? fmt::format("__typeof__({0})* volatile pointer = {0};", name_) : "";
    const bool is_kept = result_ != nullptr && is_result_used_;
    code += fmt::format("  {} begin_call({});\n  {}{}({});\n", callee, number,
                        is_kept ? result_->name + " got = " : "",
                        callee.empty() ? name_ : "pointer", list);
    if (result_ != nullptr) {
      code += fmt::format("  say(\"{} {} = \"); {} say(\"\\n\");\n", number, name_,
                          result_->printing(is_kept ? "got" : "result"));
    }
    return code + "}\n";
  }

 private:
  std::string returning() const {
    if (result_ == nullptr) return "return;\n";
    if (!is_result_fixed_) return fmt::format("return next_{};\n", name_);
    return fmt::format("{{ {} result = {}; return result; }}\n", result_->name, fixed_result_);
  }

  // These need no instruction, so that DWARF has the new value from the entry on.
  std::string first_assignment(const Parameter& parameter) {
    if (parameter.is_reference || !dice_.one_in(10)) return "";
    const Kind kind = parameter.type->kind;
    if (kind == Kind::kUnsigned || kind == Kind::kPointer || kind == Kind::kFloat) {
      return fmt::format("  {} {};\n", parameter.name,
                         kind != Kind::kPointer && dice_.one_in(3) ? "= 77" : "+= 1");
    }
    for (const Parameter& other : parameters_) {
      if (other.type == parameter.type && &other < &parameter)
        return fmt::format("  {} = {};\n", parameter.name, other.name);
    }
    return "";
  }

  std::string use_of(const Parameter& parameter) {
    if (!is_plain_ && dice_.one_in(6)) return "";
    if (dice_.one_in(8)) return fmt::format("escape(&{});", parameter.name);
    std::vector<std::pair<std::string, const RandomType*>> leaves;
    parameter.type->add_leaves(parameter.name, leaves);
    std::string code = dice_.one_in(8) ? "escape(table); " : "";
    for (const auto& [leaf, type] : leaves) {
      if (!is_plain_ && leaves.size() > 1 && dice_.one_in(3)) continue;
      if (type->kind == Kind::kString || type->kind == Kind::kView) {
        code += fmt::format("integers = (long){0}.data() + {0}.size(); ", leaf);
      } else if (type->kind == Kind::kWide) {
        code += fmt::format("integers = {0} >> 64; integers = {0}; ", leaf);
      } else if (type->kind == Kind::kPointer && dice_.one_in(2)) {
        // The optimiser may pass what it points to in its place.
        code += fmt::format("integers = *{}; ", leaf);
      } else {
        code += fmt::format("{}{}; ",
                            type->kind == Kind::kFloat ? "floats = " : "integers = (long)", leaf);
      }
    }
    return code;
  }

  Dice& dice_;
  const std::string name_;
  const bool is_plain_;
  std::vector<Parameter> parameters_;
  const RandomType* result_ = nullptr;
  std::string fixed_result_;
  bool is_variadic_;
  bool is_old_style_;
  bool is_result_used_;
  bool is_result_fixed_;
};

}  // namespace

std::string random_signatures(uint64_t seed, bool is_cxx, int functions) {
  Dice dice(seed);
  RandomTypes types(dice, is_cxx);
  std::string source = types.source() + kPrelude;
  std::string main = "int main(void) {\n";
  for (int i = 0; i < functions; i++) {
    Function function(dice, types, i, is_cxx);
    source += function.definition();
    source += fmt::format("OPAQUE void call_f{}(void) {{\n", i);
    for (int j = 0; j < kCallsOfEach; j++) source += function.call(i * kCallsOfEach + j);
    source += "}\n";
    main += fmt::format("  call_f{}();\n", i);
  }
  return source + main + "  return 0;\n}\n";
}

}  // namespace ftrace::test
