// The table of sleds in linked programs, under the options that change GCC's code.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ftrace/abi/sled_table.h"
#include "test/driver/linked_sleds.h"
#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::Pair;

std::map<std::string, std::string> sleds_of_sled_kinds(const std::string& options) {
  const Terminal terminal;
  terminal.type("ftrace-c++ -O2 " + options + " '" +
                source_path("test/driver/programs/sled_kinds.cc") + "'\n./a.out\n" +
                "./a.out --ftrace-out=log");
  return linked_sleds(terminal.path("a.out"));
}

class CodeOptions : public testing::TestWithParam<const char*> {};

TEST_P(CodeOptions, GiveEachFunctionItsSleds) {
  auto sleds = sleds_of_sled_kinds(GetParam());
  EXPECT_EQ(sleds["returns"], "ER");
  EXPECT_EQ(sleds["tail_calls"], "ET");
  EXPECT_EQ(sleds["measures"], "EB");
  EXPECT_EQ(sleds["waits"], "ELLR");
  EXPECT_EQ(sleds["throws"], "E");
  EXPECT_EQ(sleds["jumps"], "ELR");
  // The landing pad and the catch have one each. With -fPIC the handler may throw, and has a pad
  // too.
  const std::string caught = std::string_view(GetParam()).starts_with("-fPIC") ? "LLL" : "LL";
  EXPECT_THAT(sleds["catches"], AnyOf("ER" + caught, "E" + caught + "R", "ER" + caught + "R"));
  EXPECT_THAT(sleds, Not(Contains(Key(AnyOf("excluded", "naked")))));
}

INSTANTIATE_TEST_SUITE_P(
    Sleds, CodeOptions,
    testing::Values("", "-Os", "-O3 -g -pipe", "-fno-pie -no-pie", "-fPIC -fno-plt", "-static",
                    "-masm=intel -fno-plt", "-fverbose-asm -dp -g3", "-fcf-protection",
                    "-fno-pie -no-pie -fcf-protection -D_FORTIFY_SOURCE=2", "-flto",
                    "-flto=2 -flto-partition=max -fuse-ld=gold -Wl,--gc-sections",
                    "-mfunction-return=thunk -mindirect-branch=thunk -fcf-protection=none",
                    "-mfunction-return=thunk-inline -fcf-protection=none",
                    "-mtune=k8 -mharden-sls=all -fzero-call-used-regs=all",
                    "-pg -fomit-frame-pointer", "-ffunction-sections -fuse-ld=lld",
                    "-fno-pie -no-pie -mrecord-mcount -mrecord-return", "-save-temps"));

// With these options a callee's name is not in the instruction, so every tail call is an ordinary
// one.
TEST(Sleds, CallsThroughRegistersStillGetEntriesAndExits) {
  for (const char* options : {"-mcmodel=large", "-mcmodel=large -fno-pie -no-pie",
                              "-fno-plt -mindirect-branch=thunk-inline -fcf-protection=none"}) {
    auto sleds = sleds_of_sled_kinds(options);
    EXPECT_EQ(sleds["returns"], "ER") << options;
    EXPECT_EQ(sleds["measures"], "ET") << options;
  }
}

TEST(Sleds, NopMcountIsUsedWhereGccAcceptsIt) {
  const Terminal terminal;
  EXPECT_THAT(terminal.attempt("ftrace-cc -### -c -fno-pie calls.c").err,
              HasSubstr("-mnop-mcount"));
  // The link, not the compilation, decides whether this code is position-independent.
  terminal.type("ftrace-cc -O2 -flto -fno-pie -c calls.c; ftrace-cc -fPIE -pie calls.o");
  EXPECT_EQ(terminal.trace_calls(), kCallsTree);
}

TEST(Sleds, ANestedFunctionKeepsItsStaticChain) {
  const Terminal terminal;
  terminal.write("nested.c", R"(
      int main(int argc, char** argv) {
        __attribute__((noipa)) int inner(int x) { return x + argc; }
        return inner(1) + inner(2) - 5;
      })");
  for (const std::string options : {"-O0", "-O2 -fcf-protection"}) {
    terminal.type("ftrace-cc nested.c " + options + "\n./a.out --ftrace-out=log");
    EXPECT_THAT(linked_sleds(terminal.path("a.out")), Contains(Pair("inner.0", "ER")));
    EXPECT_EQ(call_tree(terminal.read("log")), "main\n  inner\n  inner\n");
  }
}

TEST(Sleds, HandWrittenAssemblyGivesTheSameObjectAsUnderGcc) {
  const Terminal terminal;
  terminal.write("by_hand.S",
                 "\t.type\tf, @function\nf:\n1:\tcall\t__fentry__\n\tcall\tsleep\n"
                 "\tcall\t__return__\n\tret\n");
  terminal.type("cp by_hand.S by_hand.s");
  for (const std::string input : {"by_hand.S", "by_hand.s -g", "-pipe by_hand.S"}) {
    terminal.type("ftrace-cc -o ours.o -c " + input);
    terminal.type("gcc -o plain.o -c " + input);
    EXPECT_EQ(terminal.read("ours.o"), terminal.read("plain.o")) << input;
  }
}

// The wrapper changes nothing in clang's object but the return sites, and none is needed here.
TEST(Sleds, ClangsCodeIsTheSameThroughTheWrapper) {
  const Terminal terminal;
  terminal.write("plain.cc",
                 "#include <string>\nint size(std::string* text) { return text->size(); }");
  const std::string dump =
      " -c plain.cc 2>&1; objdump -d plain.o; readelf --debug-dump=rawline plain.o | grep Version";
  for (const std::string options : {"-O2 -g -Werror", "-gdwarf-4 -w -Wa,--noexecstack -I. -gz"}) {
    const std::string command = "FTRACE_CXX=clang++ ftrace-c++ -O2 " + options;
    const std::string integrated = command + " -fintegrated-as";
    EXPECT_EQ(terminal.type(command + dump), terminal.type(integrated + dump));
  }
}

TEST(Sleds, ClangMapsPathsOnceAndKeepsItsReturnSites) {
  const Terminal terminal;
  terminal.write("caller.c", "int callee(void); int caller(void) { return callee() + 1; }");
  for (const std::string options :
       {"-g -ffile-prefix-map=$PWD=$PWD/mapped", "-gdwarf-4 -fdebug-prefix-map=$PWD=$PWD/mapped"}) {
    terminal.type("FTRACE_CC=clang ftrace-cc -O2 -Werror -c caller.c " + options);
    EXPECT_THAT(
        terminal.read("caller.o"),
        AllOf(HasSubstr("/mapped"), Not(HasSubstr("mapped/mapped")), HasSubstr(kSledSection)));
  }
}

TEST(Sleds, WhatCannotGoThroughTheWrapperIsCompiledAsClangWould) {
  const Terminal terminal;
  terminal.write("intel.c", R"(float add(float a, float b) {
        __asm__ volatile(".intel_syntax noprefix\nnop");
        return a - b;
      })");
  terminal.write("bad.c", "void f(void) { __asm__(\"nonsense\"); }");
  terminal.write("warns.c", "void f(void) { __asm__(\".warning \\\"hey\\\"\"); }");
  terminal.write("unused.c", "static int unused;");
  for (const std::string arguments :
       {"-O2 -c intel.c -o o; objdump -d o", "-c bad.c", "-c warns.c", "-Wall -c unused.c",
        "-Werror -mrelax-all -c calls.c", "-g -gsplit-dwarf -c calls.c -o /dev/null",
        "-MJ entry -c calls.c -o o; grep -o '\"output\": [^,]*' entry",
        "-ftime-trace -c calls.c -o o; rm o.json", "-xc -c - <bad.c"}) {
    const Outcome ours = terminal.attempt("FTRACE_CC=clang ftrace-cc " + arguments);
    const Outcome own = terminal.attempt("FTRACE_CC=clang ftrace-cc -fintegrated-as " + arguments);
    EXPECT_EQ(ours.exit_code, own.exit_code) << arguments;
    EXPECT_EQ(ours.out + ours.err, own.out + own.err) << arguments;
    EXPECT_EQ(ours.exit_code != 0, arguments.ends_with("bad.c")) << arguments;
  }
}

class Linkers : public testing::TestWithParam<const char*> {
 protected:
  Linkers() {
    terminal_.write("shared.h", "inline __attribute__((noinline)) int twice(int x) {return 2*x;}");
    terminal_.write("one.cc", R"(#include "shared.h"
        int nowhere();
        int unused() { return nowhere() + 1; }
        int other(int x) { return twice(x) + 1; })");
    terminal_.write("two.cc", R"(#include "shared.h"
        int other(int);
        int main(int argc, char**) { return twice(argc) + other(argc) - 5; })");
  }

  std::string link() const { return std::string(" -Wl,--gc-sections -fuse-ld=") + GetParam(); }

  void expect_used_functions_only() const {
    EXPECT_THAT(terminal_.type("nm a.out"), Not(HasSubstr("_Z6unusedv")));
    EXPECT_THAT(linked_sleds(terminal_.path("a.out")),
                ElementsAre(Pair("_Z5otheri", "ER"), Pair("_Z5twicei", "ER"), Pair("main", "ER")));
    terminal_.type("./a.out --ftrace-out=log");
    EXPECT_EQ(call_tree(terminal_.read("log")), "main\n  twice\n  other\n    twice\n");
  }

  Terminal terminal_;
};

TEST_P(Linkers, DropUnusedFunctionsAndDuplicatesWithTheirRecords) {
  for (const char* kind : {"", " -no-pie", " -static"}) {
    terminal_.type("ftrace-c++ -O1 -ffunction-sections one.cc two.cc" + link() + kind);
    expect_used_functions_only();
  }
}

TEST_P(Linkers, KeepTheRecordsOfArchivesAndPartialLinks) {
  terminal_.type(
      "ftrace-c++ -O1 -ffunction-sections -c one.cc two.cc\n"
      "ar rc libone.a one.o; ftrace-c++ two.o libone.a" +
      link());
  expect_used_functions_only();
  terminal_.type("ftrace-c++ -r one.o two.o -o both.o; ftrace-c++ both.o" + link());
  expect_used_functions_only();
}

TEST_P(Linkers, MakePartialLinksThatTrace) {
  terminal_.type(std::string("ftrace-cc -r calls.c -o part.o -fuse-ld=") + GetParam());
  terminal_.type("ftrace-cc part.o" + link());
  EXPECT_EQ(terminal_.trace_calls(), kCallsTree);
}

TEST_P(Linkers, KeepOneRecordOfEachMarker) {
  terminal_.write("marks.cc", R"(#include <ftrace.h>
      inline __attribute__((noinline)) void shared(int x) { FTRACE_MARK("shared", x); }
      #ifdef MAIN
      void other();
      int main() { FTRACE_MARK("first", "text"); shared(1); other(); FTRACE_MARK("last"); }
      #else
      void unused() { FTRACE_MARK("unused"); }
      void other() { shared(2); }
      #endif)");
  for (const std::string compiler : {"g++", "clang++"}) {
    terminal_.type("export FTRACE_CXX='" + compiler + " -O1 -ffunction-sections'\n" +
                   "ftrace-c++ -c marks.cc; ftrace-c++ -DMAIN marks.cc marks.o" + link());
    EXPECT_EQ(terminal_.type("./a.out --ftrace 2>&1 | sed -nE 's/^MRK.{46} *//p'"),
              "first \"text\"\nshared 1\nshared 2\nlast\n")
        << compiler;
  }
}

TEST_P(Linkers, KeepClangsTable) {
  terminal_.type("FTRACE_CC=clang ftrace-cc -O2 -ffunction-sections calls.c" + link());
  EXPECT_EQ(terminal_.trace_calls(), kCallsTree);
}

TEST_P(Linkers, MakeLibrariesWithNoTextRelocationAndNoNewDependency) {
  terminal_.write("host.c", "void branch(int); int main(void) { branch(1); return 0; }");
  for (const std::string compiler : {"gcc", "clang"}) {
    terminal_.type("FTRACE_CC=" + compiler +
                   " ftrace-cc -O2 -fPIC -shared -DAS_LIBRARY calls.c -o libcalls.so -Wl,-z,text" +
                   " -Wl,-z,defs,--fatal-warnings" + link());
    EXPECT_THAT(terminal_.type("readelf -d libcalls.so"),
                Not(AnyOf(HasSubstr("TEXTREL"), HasSubstr("ftrace"))));
    EXPECT_THAT(terminal_.type("readelf -lW libcalls.so | grep GNU_STACK"), HasSubstr(" RW "));
    terminal_.type("ftrace-cc host.c ./libcalls.so; ./a.out --ftrace-out=log");
    EXPECT_EQ(call_tree(terminal_.read("log")), "main\n  branch\n    leaf\n    leaf\n");
    terminal_.type("gcc host.c ./libcalls.so; FTRACE=--ftrace-out=log ./a.out");
    EXPECT_EQ(call_tree(terminal_.read("log")), "branch\n  leaf\n  leaf\n");
  }
}

INSTANTIATE_TEST_SUITE_P(Sleds, Linkers, testing::Values("bfd", "gold", "lld"));

}  // namespace
}  // namespace ftrace::test
