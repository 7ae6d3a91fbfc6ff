// Functions with random signatures, whose callers print what they pass and get back. The trace must
// agree. SEEDS=N or SEEDS=FIRST-LAST in the environment chooses the programs.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <numeric>
#include <sstream>

#include "test/values/generator.h"
#include "test/values/traced_values.h"

namespace ftrace::test {
namespace {

constexpr int kFunctions = 36;

// Any 24 seeds in a row cover each compiler and language at each optimisation level.
struct Build {
  explicit Build(uint64_t seed)
      : is_clang(seed % 2 == 1),
        is_cxx(seed / 2 % 2 == 1),
        is_rebuilt((seed / 4 + seed / 24) % 2 == 0) {
    constexpr const char* kLevels[] = {"-O2", "-O0", "-O1", "-O3", "-Os", "-Og"};
    level = kLevels[seed / 4 % 6];
    flags = {level, "-w", "-g", is_cxx ? "-std=c++17" : "-std=gnu11"};
    const std::vector<Arguments> extras = {{},
                                           {"-gdwarf-4"},
                                           {"-flto"},
                                           {"-fno-omit-frame-pointer", "-fno-pie", "-no-pie"},
                                           {"-gsplit-dwarf"}};
    flags = flags + extras[seed / 24 % extras.size()];
    compiler = is_clang ? (is_cxx ? "clang++" : "clang") : (is_cxx ? "g++" : "gcc");
    // Another release, such as clang-19.
    if (const char* suffix = std::getenv("CLANG_SUFFIX"); suffix != nullptr && is_clang)
      compiler += suffix;
  }

  std::string program(const Workspace& space, uint64_t seed) const {
    const std::string source = space.write(is_cxx ? "random.cpp" : "random.c",
                                           random_signatures(seed, is_cxx, kFunctions));
    if (!is_rebuilt) return space.build_plainly(compiler, source, flags);
    return space.build(source, flags, "program",
                       {.environment = {(is_cxx ? "FTRACE_CXX=" : "FTRACE_CC=") + compiler}});
  }

  bool is_clang;
  bool is_cxx;
  bool is_rebuilt;
  std::string level;
  std::string compiler;
  Arguments flags;
};

// Splits a line into values, names and single punctuation marks. No value of these programs has
// such a mark in it.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    const size_t size = std::max<size_t>(text.find_first_of("(){}=, "), 1);
    if (text[0] != ' ') words.emplace_back(text.substr(0, size));
    text.remove_prefix(std::min(size, text.size()));
  }
  return words;
}

// A line's values by position, from 1. A result has 0.
std::map<int, std::vector<std::string>> values_of(const std::string& line) {
  std::map<int, std::vector<std::string>> values;
  const std::vector<std::string> words = words_of(line);
  int position = 0;
  int depth = 0;
  for (size_t i = 3; i < words.size(); i++) {
    if (depth == 0 && i + 1 < words.size() && words[i + 1] == "=") {
      position = std::stoi(words[i].substr(words[i].find_first_of("0123456789")));
      i++;
    } else if (depth != 0 || (words[i] != "," && words[i] != ")")) {
      depth += words[i] == "{" ? 1 : words[i] == "}" ? -1 : 0;
      values[position].push_back(words[i]);
    }
  }
  return values;
}

// A `?` may stand for a value, or for any part of one.
bool agrees(const std::string& shown, const std::string& printed) {
  auto expected = values_of(printed);
  const auto fits = [](const std::string& a, const std::string& b) { return a == b || a == "?"; };
  return std::ranges::all_of(values_of(shown), [&](const auto& value) {
    return value.second == std::vector<std::string>{"?"} ||
           std::ranges::equal(value.second, expected[value.first], fits);
  });
}

// By the call's number and the start of the line: "7 f3(" or "7 f3 ".
std::string key_of(const std::string& line) {
  const size_t end = line.find_first_of("( ", line.find(' ') + 1);
  return end != std::string::npos ? line.substr(0, end + 1) : line;
}

// The lines of the log, each after its call's number, as the program prints them.
std::vector<std::string> numbered(const std::vector<std::string>& calls) {
  constexpr std::string_view kBegin = "begin_call(number=";
  std::vector<std::string> lines;
  std::string number;
  for (const std::string& call : calls) {
    if (call.starts_with(kBegin)) {
      number = call.substr(kBegin.size(), call.size() - kBegin.size() - 1);
    } else {
      lines.push_back(number + " " + call);
    }
  }
  return lines;
}

TracedValues trace(const Workspace& space, const std::string& program) {
  return trace_values(space, program,
                      {"--ftrace-only=f?,f??,begin_call", "--ftrace-args=f?,f??,begin_call"});
}

std::map<std::string, std::string> by_key(const std::string& text) {
  std::map<std::string, std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines[key_of(line)] = line;
  return lines;
}

class RandomSignatures : public testing::TestWithParam<uint64_t> {};

TEST_P(RandomSignatures, AreShownAsTheProgramPrintsThem) {
  const Build build(GetParam());
  const Workspace space;
  const TracedValues traced = trace(space, build.program(space, GetParam()));
  EXPECT_EQ(traced.messages, std::vector<std::string>());
  std::map<std::string, std::string> printed = by_key(traced.out);

  std::map<std::string, std::string> unseen = printed;
  const auto is_plain = [](const std::string& line) {
    return std::stoi(line.substr(line.find('f') + 1)) % 3 == 0;
  };
  size_t plain = 0;
  size_t whole = 0;
  for (const std::string& line : numbered(traced.calls)) {
    const std::string& expected = printed[key_of(line)];
    // The second half of a function that is split has no values of its own.
    if (expected.empty() && line.find_first_of("(=") == std::string::npos) continue;
    EXPECT_TRUE(agrees(line, expected)) << "shown:   " << line << "\nprinted: " << expected;
    unseen.erase(key_of(line));
    plain += is_plain(line) ? 1 : 0;
    whole += is_plain(line) && line == expected ? 1 : 0;
    // GCC makes copies even of external functions at -O3 and with LTO, and clang has had its own
    // place for an __int128 on the stack.
    const bool must_be_whole = (build.level == "-O0" || is_plain(line)) && !build.is_clang &&
                               build.flags.back() != "-flto" && build.level != "-O3";
    if (must_be_whole) {
      EXPECT_EQ(line, expected);
    }
  }
  EXPECT_GE(whole * 100, plain * (build.flags.back() == "-flto" ? 30 : 60));
  for (const auto& [key, line] : unseen) {
    // LTO may drop a result, and end the function with a jump to one that is not traced.
    const bool may_be_gone = key.ends_with(' ') && build.flags.back() == "-flto";
    EXPECT_FALSE(!line.empty() && is_plain(line) && !may_be_gone) << line;
  }
}

struct Shares {
  size_t by_gdb = 0;
  size_t by_both = 0;
  size_t by_us = 0;

  void count(const std::vector<std::string>& printed, const std::vector<std::string>& gdbs,
             const std::vector<std::string>& ours) {
    for (size_t i = 0; i < printed.size(); i++) {
      const bool is_name = i + 1 < printed.size() && printed[i + 1] == "=";
      if (is_name || printed[i].find_first_of("{}=,") == 0) continue;
      const bool gdb_has_it = gdbs.size() == printed.size() && gdbs[i] == printed[i];
      const bool we_have_it = ours.size() == printed.size() && ours[i] == printed[i];
      by_gdb += gdb_has_it ? 1 : 0;
      by_us += we_have_it ? 1 : 0;
      by_both += gdb_has_it && we_have_it ? 1 : 0;
    }
  }
};

// Only what GDB has right counts. GDB also shows the garbage in a stack slot that is yet to be
// filled.
void compare_with_gdb(Build build, uint64_t seed, Shares& shares) {
  build.is_rebuilt = false;
  build.flags = build.flags + Arguments{"-fno-pie", "-no-pie"};
  const Workspace space;
  const std::string program = build.program(space, seed);
  const TracedValues traced = trace(space, program);
  const Outcome gdb = space.run({"gdb", "-nx", "-batch", "-iex", "set auto-load off", "-x",
                                 source_path("test/values/programs/entries.gdb.py"), program},
                                {.environment = {"DEBUGINFOD_URLS="}});
  ASSERT_EQ(gdb.exit_code, 0) << gdb.err;
  std::map<std::string, std::string> ours;
  for (const std::string& line : numbered(traced.calls)) ours[key_of(line)] = line;
  std::map<std::string, std::string> gdbs = by_key(space.read("entries"));
  for (const auto& [key, line] : by_key(traced.out)) {
    if (!key.ends_with('(')) continue;
    for (const auto& [position, words] : values_of(line))
      shares.count(words, values_of(gdbs[key])[position], values_of(ours[key])[position]);
  }
}

// ROUNDS=N in the environment takes so many programs for each compiler and language.
TEST(BesideGdb, NearlyAllThatItShowsAtO2IsShown) {
  constexpr uint64_t kBuildsAtO2 = 4;
  const uint64_t rounds = std::getenv("ROUNDS") != nullptr ? std::stoul(std::getenv("ROUNDS")) : 1;
  std::map<bool, Shares> by_compiler;
  for (uint64_t seed = 0; seed < rounds * kBuildsAtO2; seed++) {
    const Build build(seed % kBuildsAtO2);
    compare_with_gdb(build, seed, by_compiler[build.is_clang]);
  }
  for (const auto& [is_clang, shares] : by_compiler) {
    fmt::print("{}: GDB shows {} values; we show {} of those, and {} more\n",
               is_clang ? "clang" : "GCC", shares.by_gdb, shares.by_both,
               shares.by_us - shares.by_both);
    EXPECT_GT(shares.by_gdb, 100u);
  }
  EXPECT_GE((by_compiler[false].by_both + by_compiler[true].by_both) * 100,
            (by_compiler[false].by_gdb + by_compiler[true].by_gdb) * 95);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomSignatures, testing::ValuesIn([] {
                           const char* range = std::getenv("SEEDS");
                           if (range == nullptr)
                             return std::vector<uint64_t>{
                                 0,  3,  6,  5,  8,  9,  12, 13,   16,   17,   20,   21,  25,
                                 48, 50, 60, 65, 75, 84, 96, 5046, 5047, 5050, 5096, 5146};
                           char* end = nullptr;
                           const uint64_t first = std::strtoull(range, &end, 10);
                           std::vector<uint64_t> seeds(
                               *end == '-' ? std::strtoull(end + 1, nullptr, 10) + 1 - first : 1);
                           std::iota(seeds.begin(), seeds.end(), first);
                           return seeds;
                         }()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ftrace::test
