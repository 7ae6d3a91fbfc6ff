#include "test/random/generator.h"

#include <fmt/format.h>

#include <array>
#include <random>
#include <string_view>

#include "test/random/account.h"

namespace ftrace::test {
namespace {

constexpr int kFirstFunction = kFirstGenerated;
constexpr int kCallers = 20;
constexpr int kRecursive = 3;
constexpr int kLeaves = 3;
constexpr int kUntraced = 2;
constexpr int kTraced = kCallers + kRecursive + kLeaves;

// In each, {0} and {1} are any functions, {2} is a recursive one and {3} is a small number.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long ones take two lines
constexpr std::string_view kStatements[] = {
    "mix({0}(at, x + {3}, y * 0.5) + x);",
    "if (one_in(2)) mix({0}(at, x * {3}, y + 1) ^ uint64_t(y));",
    "for (int i = below({3}); i > 0; i--) mix({0}(at, x + i, y) + x);",
    "mix(any_function()(at, x, y + {3}) + uint64_t(y));",
    "if (one_in(8)) mix({2}(recursing(at, below(one_in(8) ? 400 : 20)), x, y));",
    "if (one_in({3} + 4)) return x + {3};",
    "if (__builtin_expect(one_in(8), 0)) {{ rarely(); mix({0}(at, x, y)); }}",
    "try {{ mix({0}(catching(at), x, y)); }} catch (Thrown) {{ mix(x); }}",
    "try {{ mix({0}(catching(at), x, y)); }} catch (Thrown) {{ "
    "mix({1}(in_catch(at), x, y)); }}",
    "if (one_in({3} + 1)) throw_from(at);",
    "{{ Guard guard{{{{{1}, at}}}}; mix({0}(with_no_landing(at), x, y)); }}",
    "{{ Landing landing; landing.depth = at.depth; "
    "if (!sigsetjmp(landing.buffer, 1)) mix({0}(landing_at(landing, at), x, y)); }}",
    "{{ Landing landing; landing.depth = at.depth; if (sigsetjmp(landing.buffer, 0)) "
    "mix({1}(at, x, y)); else mix({0}(landing_at(landing, at), x, y)); }}",
    "if (one_in({3} + 1)) jump_from(at);",
    "if (one_in(4)) raise_and_call(one_in(2) ? SIGUSR1 : SIGUSR2, {0}, at);",
    "if (one_in(20)) start_thread({0});",
    "if (one_in({3})) switch_from(at);",
    "if (one_in({3} + 1)) switch_from(at, one_in(6) ? start_any_thread : nullptr);",
    "if (one_in(100)) call_through_plugin({0}, at);",
    "if (one_in(50) && at.may_switch) reconfigure();",
    "if (one_in(200)) end_thread_from(at);",
    "{{ char* room = (char*)__builtin_alloca(below(2000 * {3})); "
    "keep(room); mix({0}(at, x, y)); keep(room); }}",
    "{{ char room[{3} * {3} * 3000]; keep(room); mix({0}(at, x, y)); keep(room); }}",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

// {0} and {1} are traced functions. A function that calls itself last becomes a loop, so these
// two are never the function itself.
constexpr std::string_view kEndings[] = {
    "return x ^ uint64_t(y);",
    "return {0}(at, x + {3}, y);",
    "return one_in(2) ? {0}(at, x, y + {3}) : {1}(at, x + 1, y);",
    "return any_function()(at, x, y);",
    "if (one_in(2)) return {0}(at, x, y); return x;",
};

constexpr std::string_view kParameters = "(Place at, uint64_t x, double y)";

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  // The standard's distributions differ between libraries; its engines do not.
  int below(int limit) { return static_cast<int>(random_() % limit); }

  template <typename Choices>
  auto one_of(const Choices& choices) {
    return choices[below(std::size(choices))];
  }

  std::string source() {
    std::string text = "#include \"test/random/prelude.h\"\n\n";
    for (int i = 0; i < kTraced + kUntraced; i++) {
      const char* linkage = one_of(std::array{"", "static ", "inline "});
      text += fmt::format("{}{} uint64_t {}{};\n", i < kTraced ? "TRACED " : "UNTRACED ", linkage,
                          name(i), kParameters);
    }
    for (int i = 0; i < kTraced + kUntraced; i++) {
      text += fmt::format("\nuint64_t {}{} {{\n{}}}\n", name(i), kParameters, body(i));
    }
    text += "\nconst Callee kFunctions[] = {";
    for (int i = 0; i < kTraced; i++) text += name(i) + ", ";
    return text +
           fmt::format("}};\nconst unsigned kFunctionCount = {};\nconst Callee kLeaf = {};\n",
                       kTraced, name(kTraced - 1));
  }

 private:
  static std::string name(int index) { return fmt::format("random_{}", kFirstFunction + index); }

  std::string line(std::string_view pattern, int self, int callees) {
    const auto other = [&] { return name((self + 1 + below(callees - 1)) % callees); };
    const std::string first = other();
    const std::string second = other();
    const std::string recursive = name(kCallers + below(kRecursive));
    return "  " + fmt::format(fmt::runtime(pattern), first, second, recursive, 1 + below(5)) + "\n";
  }

  std::string body(int index) {
    const int number = kFirstFunction + index;
    if (index >= kTraced)
      return "  UNPLANNED();\n" + line(kStatements[0], index, kTraced) + "  return x;\n";
    if (index >= kCallers + kRecursive) {
      return fmt::format("  enter(at, {0});\n  return x * {0} + uint64_t(y);\n", number);
    }
    std::string text = fmt::format("  if (!enter(at, {})) return x;\n", number);
    if (index >= kCallers) {
      text += fmt::format(
          "  if (at.recursions != 0) {{\n    mix({}(recursing(at, at.recursions - 1), x + 1, y));\n"
          "    return x;\n  }}\n",
          name(kCallers + below(kRecursive)));
    } else {
      for (int count = 1 + below(4); count > 0; count--) {
        text += line(one_of(kStatements), index, kTraced + kUntraced);
      }
    }
    return text + line(one_of(kEndings), index, kTraced);
  }

  std::mt19937_64 random_;
};

}  // namespace

RandomProgram generate_program(uint64_t seed) {
  constexpr std::array kLevels = {"-O0", "-O1", "-O2", "-O3", "-Os", "-Og"};
  static_assert(kBuildCombinations == 2 * 2 * kLevels.size());
  Generator generator(seed);
  RandomProgram program = {generator.source(),
                           seed % 2 == 0 ? "g++" : "clang++",
                           seed / 2 % 2 != 0,
                           {"-std=c++20", "-pthread", kLevels[seed / 4 % kLevels.size()]}};
  program.flags.push_back(program.has_mini_libc ? "--libc=mini"
                                                : generator.one_of(std::array{
                                                      "-pie", "-no-pie", "-static", "-fno-plt"}));
  for (const char* flag : {"-fcf-protection", "-fno-omit-frame-pointer", "-fstack-protector-all"}) {
    if (generator.below(4) == 0) program.flags.push_back(flag);
  }
  return program;
}

}  // namespace ftrace::test
