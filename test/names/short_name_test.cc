#include "ftrace/format/names/short_name.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include "ftrace/format/names/glob.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

using testing::EndsWith;
using testing::IsSupersetOf;

std::string shorten(std::string_view symbol) {
  char name[kMaxNameBytes];
  return {name, short_name(symbol, name)};
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; i++) all += text;
  return all;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void expect_names(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [symbol, name] : cases) EXPECT_EQ(shorten(symbol), name) << symbol;
}

TEST(ShortName, DropsParametersReturnTypesAndTemplateArguments) {
  expect_names({
      {"main", "main"},
      {"_Z3fooi", "foo"},
      {"_ZNKR4json6Reader4nextEv", "json::Reader::next"},
      {"_Z7measureI4BothI3TagILi0EES2_EEiv", "measure<...>"},
      {"_ZNSt6vectorIiSaIiEE12emplace_backIJiEEERiDpOT_", "std::vector<...>::emplace_back<...>"},
      {"_ZNSo3putEc", "std::basic_ostream<...>::put"},
  });
}

TEST(ShortName, DropsLinkageTagsModulesAndAnonymousNamespaces) {
  expect_names({
      {"_ZL6helperv", "helper"},
      {"_ZN1a12_GLOBAL__N_11b1cEv", "a::b::c"},
      {"_ZN3Foo4nameB5cxx11Ev", "Foo::name"},
      {"_ZN2nsW3lib3runEv", "ns::run"},
      {"_ZN1AIiQ1CIT_EE1fEv", "A<...>::f"},
      {"_ZN1AITnDaLi1EE1fEv", "A<...>::f"},
  });
}

TEST(ShortName, NamesConstructorsAfterTheirClass) {
  expect_names({
      {"_ZN6GlobalD2Ev", "Global::~Global"},
      {"_ZN1n1AB3tagIN1m1BEEC2IiEET_", "n::A<...>::A<...>"},
      {"_ZN7DerivedCI24BaseEi", "Derived::Derived"},
      {"_ZNSaIcED1Ev", "std::allocator<...>::~allocator"},
      {"_ZNSsC1Ev", "std::basic_string<...>::basic_string"},
      {"_ZZ4mainENUlvE_D2Ev", "main::{lambda#1}::~{lambda#1}"},
  });
}

TEST(ShortName, SpellsOperators) {
  expect_names({
      {"_Znam", "operator new[]"},
      {"_ZN1AssERKS_", "A::operator<=>"},
      {"_ZStlsIcEvv", "std::operator<< <...>"},
      {"_Zli3_kmy", "operator\"\" _km"},
      {"_ZNK1AcvbEv", "A::operator bool"},
      {"_ZNK1AcvPKcEv", "A::operator char const*"},
      {"_ZNK1n1AcvRNS_1BIiEEEv", "n::A::operator n::B<...>&"},
      {"_ZNK1AIPKN1n1BEEcvS3_Ev", "A<...>::operator n::B const*"},
      {"_ZNK1AcvT_IiEEv", "A::operator T<...>"},
      {"_ZZ4mainENKUlvE_cvPFvvEEv", "main::{lambda#1}::operator {function}*"},
  });
}

TEST(ShortName, KeepsLambdasAndLocalClassesApart) {
  expect_names({
      {"_ZZ4mainENKUlvE_clEv", "main::{lambda#1}::operator()"},
      {"_ZZ4mainENKUliE10_clEi", "main::{lambda#12}::operator()"},
      {"_ZZ4mainENK3$_0clEv", "main::$_0::operator()"},
      {"_ZZZ1fIiEvT_ENKUlvE_clEvENKUlS0_E0_clIiEEDaS0_",
       "f<...>::{lambda#1}::operator()::{lambda#2}::operator()<...>"},
      {"_ZZ1fvEN5Local3runE_0v", "f::Local::run"},
      {"_ZNK7handlerMUlvE_clEv", "handler::{lambda#1}::operator()"},
      {"_ZZN1A1fEiEd_NKUlvE_clEv", "A::f::{default arg#1}::{lambda#1}::operator()"},
      {"_ZN1AUt0_3runEv", "A::{unnamed type#2}::run"},
  });
}

TEST(ShortName, ReadsScopesInExpressionsAsEitherCompilerWritesThem) {
  expect_names({
      {"_ZZ1fIiEN2IfIXsr1AIT_E1xEvE4typeEvENKUlvE_clEv", "f<...>::{lambda#1}::operator()"},
      {"_ZZ1fIiEN2IfIXsr1AIT_EE1xEvE4typeEvENKUlvE_clEv", "f<...>::{lambda#1}::operator()"},
  });
}

TEST(ShortName, SaysWhatCompilerMadeFunctionsAreFor) {
  expect_names({
      {"_ZThn8_N1A1fEv", "non-virtual thunk to A::f"},
      {"_ZTv0_n24_N1AD1Ev", "virtual thunk to A::~A"},
      {"_ZTch0_v0_n24_N1A1fEv", "covariant return thunk to A::f"},
      {"_ZTH5state", "TLS init function for state"},
      {"_ZTWN1n5stateE", "TLS wrapper function for n::state"},
      {"_GLOBAL__sub_I_main.cc", "_GLOBAL__sub_I_main.cc"},
      {"_GLOBAL__sub_I__ZN1n1fEv", "_GLOBAL__sub_I_n::f"},
  });
}

TEST(ShortName, DropsCloneSuffixesAndVersions) {
  for (const std::string suffix :
       {".constprop.0", ".isra.0", ".part.0", ".cold", ".cold.1", ".0", ".lto_priv.0", ".llvm.123",
        ".localalias", ".avx2", "@@V_1.2", "@VERSION", ".part.0.constprop.1.isra.0"}) {
    EXPECT_EQ(shorten("work" + suffix), "work");
    EXPECT_EQ(shorten("_Z4worki" + suffix), "work");
  }
  EXPECT_EQ(shorten("package.work"), "package.work");
  EXPECT_EQ(shorten(".cold"), ".cold");
}

TEST(ShortName, KeepsTheSuffixOfCodeThatRunsAtAnotherTime) {
  expect_names({
      {"_Z3genPZ3geniE13_Z3geni.Frame.actor", "gen.actor"},
      {"_Z3genPZ3geniE13_Z3geni.Frame.destroy", "gen.destroy"},
      {"_Z3genPZ3geniE13_Z3geni.Frame.actor.cold", "gen.actor"},
      {"_Z3geni.resume", "gen.resume"},
      {"_Z3geni.cleanup", "gen.cleanup"},
      {"main._omp_fn.0", "main._omp_fn"},
  });
}

TEST(ShortName, TellsPiecesFromWholeFunctions) {
  EXPECT_EQ(piece_of("part"), Piece::kWhole);
  EXPECT_EQ(piece_of("f.partial"), Piece::kWhole);
  EXPECT_EQ(piece_of("f.constprop.0"), Piece::kWhole);
  EXPECT_EQ(piece_of("_Z1fv.part.0"), Piece::kPart);
  EXPECT_EQ(piece_of("f.part.0.isra.0"), Piece::kPart);
  EXPECT_EQ(piece_of("f.cold"), Piece::kCold);
  EXPECT_EQ(piece_of("f.part.0.cold"), Piece::kCold);
}

TEST(ShortName, LeavesWhatItCannotRead) {
  for (const char* symbol : {"", "_Z", "_Z9f", "_ZN1a", "_ZNE", "_ZNC1Ev", "_ZN1AcvS0_Ev", "_ZTV1A",
                             "_Z99999999999999999999999999f"}) {
    EXPECT_EQ(shorten(symbol), symbol);
  }
}

TEST(ShortName, EscapesControlCharacters) {
  EXPECT_EQ(shorten("a\nb"), "a\\x0ab");
  for (size_t at = 0; at < 20; at++) {
    for (const auto& [byte, escaped] :
         {std::pair{"\x1f", "\\x1f"}, {"\x7f", "\\x7f"}, {"\xff", "\\xff"}}) {
      EXPECT_EQ(shorten(repeated("x", 20).replace(at, 1, byte)),
                repeated("x", 20).replace(at, 1, escaped));
    }
  }
  EXPECT_EQ(shorten("_Z3a\033bv"), "a\\x1bb");
  EXPECT_EQ(shorten("_Z5caf\u00e9v"), "caf\u00e9");
}

TEST(ShortName, CutsOnlyNamesThatAreTooLong) {
  EXPECT_EQ(shorten(repeated("x", 1000)), repeated("x", 1000));
  EXPECT_EQ(shorten(repeated("x", 1001)), repeated("x", 997) + "...");
  EXPECT_THAT(shorten("_ZN" + repeated("2\u00e9", 5000) + "UlvE_D2Ev"), EndsWith("..."));
}

TEST(ShortName, SkipsWideAndDeepTemplateArguments) {
  EXPECT_EQ(shorten("_ZN1AIJ" + repeated("Li7E", 100'000) + "EE1fEv"), "A<...>::f");
  EXPECT_EQ(shorten("_ZN1AI" + repeated("N1n1BI", 1000) + "i" + repeated("EE", 1000) + "E1fEv"),
            "A<...>::f");
}

TEST(ShortName, GivesUpOnEndlessNesting) {
  for (const char* start : {"_Z", "_ZN1AI", "_ZN1AIX", "_ZN1Acv"}) {
    for (const char* nested : {"Z", "P", "J", "ng", "Ncv"}) {
      const std::string symbol = start + repeated(nested, 1'000'000);
      if (symbol.starts_with("_Zng")) continue;  // a valid operator-
      EXPECT_EQ(shorten(symbol), symbol.substr(0, 997) + "...");
    }
  }
}

// Replaces each outermost bracketed group of `name`.
std::string fold(const std::string& name, char open, char close, const std::string& replacement) {
  std::string folded;
  int depth = 0;
  for (const char c : name) {
    if (c == open && depth++ == 0) folded += replacement;
    if (depth == 0) folded += c;
    if (c == close && depth > 0) depth--;
  }
  return folded;
}

// Brings our names and c++filt's to one form, in which operators hold no brackets.
std::string comparable(std::string name) {
  static const std::regex bracket_operator(R"(operator(<=>|<<=?|>>=?|<=?|>=?|->\*?|\(\)))");
  static const std::regex noise(R"(\(anonymous namespace\)::|\[abi:\w+\]| const| &+(?=::))");
  std::string spelled;
  for (std::smatch match; std::regex_search(name, match, bracket_operator);) {
    spelled += match.prefix().str() + "operator";
    for (const char c : match.str(1)) spelled += std::to_string(c);
    name = match.suffix();
  }
  name = std::regex_replace(spelled + name, noise, "");
  return fold(fold(name, '(', ')', ""), '<', '>', "<>");
}

TEST(ShortName, AgreesWithCxxfiltOnTheStandardLibraryAndGoogleTest) {
  const Workspace workspace;
  const Outcome listed = workspace.shell(R"sh(
      for library in libstdc++.a libgtest.a libgmock.a; do
        nm --defined-only --quiet "$(g++ -print-file-name=$library)"
      done | awk '$2 ~ /^[TtW]$/ && $3 ~ /^_Z[^.]*$/ { print $3 }' | sort -u | tee symbols)sh");
  const std::vector<std::string> symbols = lines_of(listed.out);
  const std::vector<std::string> expected = lines_of(workspace.shell("c++filt -p <symbols").out);
  ASSERT_GT(symbols.size(), 5000) << listed.err;
  ASSERT_EQ(symbols.size(), expected.size());
  for (size_t i = 0; i < symbols.size(); i++) {
    const std::string name = shorten(symbols[i]);
    ASSERT_NE(name, symbols[i]);
    // c++filt spells these types out, and names an unnamed type's destructor after its parent.
    if (name.find("operator {") != name.npos || name.find("~{") != name.npos) continue;
    ASSERT_EQ(comparable(name), comparable(expected[i])) << symbols[i];
  }
}

TEST(ShortName, ReadsModulesAndRust) {
  expect_names({
      {"_ZN3geoW3geoW6shapes3TwoINS_S1_1PES3_E1fEv", "geo::Two<...>::f"},
      {"_ZZN3geoW3geoW6shapes4areaENS_S1_1PEENKUlvE_clEv", "geo::area::{lambda#1}::operator()"},
      {"_ZGIW3geoW6shapesWP4part", "initializer for module geo.shapes:part"},
      {"_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "app::main::{{closure}}"},
      {"_ZN45_$LT$app..Row$u20$as$u20$core..fmt..Debug$GT$3fmt17h7c9a1b2d3e4f5061E",
       "<app::Row as core::fmt::Debug>::fmt"},
      {"_ZN4core3ptr29drop_in_place$LT$app..Row$GT$17h7c9a1b2d3e4f5061E.llvm.12",
       "core::ptr::drop_in_place<...>"},
  });
}

std::string in_full(std::string_view symbol) {
  char name[kMaxNameBytes];
  return {name, full_name(symbol, name)};
}

TEST(FullName, HasParametersAndTemplateArguments) {
  for (const auto& [symbol, name] : std::initializer_list<std::pair<const char*, const char*>>{
           {"main", "main"},
           {"_Z5storePKc.constprop.0", "store(char const*)"},
           {"_ZNKR4json6Reader4nextEv", "json::Reader::next() const &"},
           {"_Z5twiceIdET_S0_", "twice<double>(double)"},
           {"_Z4fillILi3ELb1ELm7EEvPFviE", "fill<3, true, 7ul>(void (*)(int))"},
           {"_ZNSt6vectorIiSaIiEE12emplace_backIJRicEEES3_DpOT_",
            "std::vector<int, std::allocator<int> >::emplace_back<int&, char>(int&, char&&)"},
           {"_ZZ5serveiENKUlPcE0_clES_", "serve(int)::{lambda(char*)#2}::operator()(char*) const"},
           {"_ZN12_GLOBAL__N_11AC2Eiz", "(anonymous namespace)::A::A(int, ...)"},
           {"_ZW3geo4areaRKS_1PS2_", "area(P const&, P const&)"},
           {"_Z4openIL5Mode12ELcn3EEvv", "open<(Mode1)2, (char)-3>()"},
       }) {
    EXPECT_EQ(in_full(symbol), name) << symbol;
  }
}

// A name may have a placeholder. Otherwise it is c++filt's, which may have a return type before it.
TEST(FullName, AgreesWithCxxfiltOnGoogleTest) {
  const Workspace workspace;
  const Outcome listed = workspace.shell(R"sh(
      for library in libgtest.a libgmock.a; do
        nm --defined-only --quiet "$(g++ -print-file-name=$library)"
      done | awk '$2 ~ /^[TtW]$/ && $3 ~ /^_Z[^.]*$/ { print $3 }' | sort -u | tee symbols)sh");
  const std::vector<std::string> symbols = lines_of(listed.out);
  const std::vector<std::string> expected =
      lines_of(workspace.shell(R"(c++filt -i <symbols | sed -E 's/\[abi:\w+\]//g')").out);
  ASSERT_EQ(symbols.size(), expected.size());
  size_t compared = 0;
  for (size_t i = 0; i < symbols.size(); i++) {
    const std::string name = in_full(symbols[i]);
    if (name.find('{') != name.npos || expected[i].size() >= kMaxNameBytes) continue;
    // c++filt gives up on a few.
    if (expected[i] == symbols[i]) continue;
    EXPECT_THAT(expected[i], EndsWith(name)) << symbols[i];
    compared++;
  }
  EXPECT_GT(compared, symbols.size() * 9 / 10);
}

TEST(ShortName, NamesWhatEachCompilerMakesOfModernCxx) {
  const Workspace workspace;
  for (const std::string compiler : {"g++", "clang++"}) {
    const Outcome listed = workspace.shell(
        compiler + " -std=c++20 -c -o modern.o '" + source_path("test/names/modern.cpp") +
        "' && nm --defined-only modern.o | awk '$2 ~ /^[TtW]$/ { print $3 }'");
    ASSERT_EQ(listed.exit_code, 0) << listed.err;
    std::vector<std::string> names;
    for (const std::string& symbol : lines_of(listed.out)) {
      names.push_back(shorten(symbol));
      EXPECT_FALSE(names.back().starts_with("_Z")) << compiler << ": " << symbol;
    }
    EXPECT_THAT(names, IsSupersetOf({
                           "folds<...>::{lambda#1}::operator()",
                           "casts<...>::{lambda#1}::operator()",
                           "allocates<...>::{lambda#1}::operator()",
                           "members<...>::{lambda#1}::operator()",
                           "shapes<...>::{lambda#1}::operator()",
                           "Holder<...>::get",
                           "count",
                           compiler == "g++" ? "count.actor" : "count.resume",
                           "count.destroy",
                       }))
        << compiler;
  }
}

TEST(Glob, KnowsStarQuestionMarkAndBackslash) {
  EXPECT_TRUE(glob_matches("std::*", "std::vector<...>::at"));
  EXPECT_FALSE(glob_matches("std::*", "my::std::at"));
  EXPECT_TRUE(glob_matches("*a*b", "xaxbxb"));
  EXPECT_FALSE(glob_matches("*a*b", "xaxbx"));
  EXPECT_TRUE(glob_matches("caf?", "caf\u00e9"));
  EXPECT_FALSE(glob_matches("f?", "f"));
  EXPECT_TRUE(glob_matches("operator\\*", "operator*"));
  EXPECT_FALSE(glob_matches("operator\\*", "operator+"));
  EXPECT_TRUE(glob_matches("*::operator[]", "A::operator[]"));
  EXPECT_FALSE(glob_matches("[ab]", "a"));
  EXPECT_TRUE(glob_matches("**", ""));
  EXPECT_FALSE(glob_matches("", "a"));
}

TEST(Glob, ManyStarsDoNotBacktrackWithoutEnd) {
  EXPECT_FALSE(glob_matches(repeated("*a", 200) + "b", repeated("a", 1000)));
}

TEST(Glob, ListsSplitAtCommasThatAreNotEscaped) {
  std::string_view list = "a*,operator\\,,b\\";
  EXPECT_EQ(take_glob(list), "a*");
  EXPECT_EQ(take_glob(list), "operator\\,");
  EXPECT_EQ(take_glob(list), "b\\");
  EXPECT_EQ(list, "");
}

}  // namespace
}  // namespace ftrace::test
