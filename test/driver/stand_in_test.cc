// The drivers in every role that a compiler plays.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Builds : public testing::TestWithParam<const char*> {};

TEST_P(Builds, GiveAProgramThatTraces) {
  const Terminal terminal;
  terminal.type(GetParam());
  EXPECT_EQ(terminal.trace_calls(), kCallsTree);
  EXPECT_FALSE(std::filesystem::exists(terminal.path("gmon.out")));
}

TEST(MiniLibc, HasCxxHeadersForEveryNameOfCxx) {
  const Terminal terminal;
  for (const std::string name : {"a.c++", "a.cp", "a.hpp", "a.txt"}) {
    terminal.write(name, "#include <cstddef>\n");
    const std::string language = name == "a.txt" ? "-x c++-header " : "";
    EXPECT_EQ(terminal.attempt("ftrace-cc --libc=mini -fsyntax-only " + language + name).err, "");
  }
}

TEST(MiniLibc, DrawsNoWarningFromClang) {
  const Terminal terminal;
  terminal.type("FTRACE_CC=clang ftrace-cc -Werror --libc=mini calls.c");
  EXPECT_THAT(terminal.trace_calls(), StartsWith(kCallsTree));
}

TEST(Interposers, YieldToADefinitionInTheUsersArchive) {
  const Terminal terminal;
  terminal.write("mine.c", "int signal(void) { return 7; }");
  terminal.write("user.c", "int signal(void); int main(void) { return signal() - 7; }");
  terminal.type("ftrace-cc -c mine.c; ar rc libmine.a mine.o; ftrace-cc user.c libmine.a");
  EXPECT_EQ(call_tree(terminal.type("./a.out --ftrace 2>&1")), "main\n  signal\n");
}

INSTANTIATE_TEST_SUITE_P(
    Options, Builds,
    testing::Values("ftrace-cc calls.c", "ftrace-cc -O1 -Wall -Wextra -Werror -std=c99 calls.c",
                    "ftrace-cc -O3 -static-pie calls.c", "ftrace-cc -Os -static calls.c",
                    "ftrace-cc -O2 -pg calls.c", "ftrace-cc -O2 -fsanitize=address calls.c",
                    "ftrace-cc -O2 -fsanitize=undefined -fstack-protector-all calls.c",
                    "ftrace-cc -O2 -fsanitize=thread --coverage calls.c",
                    "ftrace-cc -O2 -ffunction-sections -fuse-ld=gold -Wl,--icf=all calls.c",
                    "mkdir d; ln -s $(command -v ld.lld) d/ld; PATH=$PWD/d:$PATH\n"
                    "ftrace-cc -r calls.c -o part.o; ftrace-cc part.o -Wl,--gc-sections",
                    "ftrace-cc -O2 -fpatchable-function-entry=3 calls.c",
                    "ftrace-cc -O2 -g -gsplit-dwarf -fno-asynchronous-unwind-tables calls.c",
                    "ftrace-cc -O2 -ffreestanding -Wa,-al=listing calls.c",
                    "ftrace-cc -O2 -nodefaultlibs calls.c -lc", "ftrace-c++ -O2 -x c++ calls.c",
                    "ftrace-cc -O2 -x c - <calls.c", "ftrace-cc -O2 -pipe -xc - <calls.c",
                    "ftrace-cc -O2 calls.c <&-",
                    // Linked this way, GCC 14's unwinder comes after the libc that it calls.
                    "ftrace-cc calls.c -no-pie -static-libgcc -Wl,-static -u pthread_cond_wait "
                    "-u pthread_cond_broadcast",
                    "echo 'int on_exit = 5;' >own.c; ftrace-cc calls.c own.c"));

INSTANTIATE_TEST_SUITE_P(
    Steps, Builds,
    testing::Values("ftrace-cc -E calls.c >calls.i; ftrace-cc -O2 calls.i",
                    "ftrace-cc -O2 -S calls.c; ftrace-cc calls.s",
                    "ftrace-cc -O2 -S calls.c -o out; as out -o out.o; ftrace-cc out.o",
                    "ftrace-cc -O2 -S calls.c -o - | as -o out.o; ftrace-cc out.o",
                    "ftrace-cc -S calls.c -o /dev/stdout >out.s; gcc -c out.s; ftrace-cc out.o",
                    "mkfifo pipe; as pipe -o out.o & ftrace-cc -S calls.c -o pipe; wait\n"
                    "ftrace-cc out.o",
                    "ftrace-cc -fno-pie -S calls.c; ftrace-cc -no-pie calls.s",
                    "ftrace-cc -O2 -flto -c calls.c; gcc-ar rc libcalls.a calls.o\n"
                    "ftrace-cc -flto=2 -L. -lcalls",
                    "ftrace-cc -O2 -flto -c calls.c; ftrace-cc calls.o",
                    "ftrace-cc -r calls.c -o part.o; ftrace-cc part.o",
                    "echo '-O2 \"calls.c\" -pg' >arguments; ftrace-cc @arguments",
                    "yes -- -Wl,-O1 | head -n 40000 >arguments; ftrace-cc calls.c @arguments",
                    "echo '#include <stdio.h>' >all.h; ftrace-cc -O2 all.h; echo '#error' >all.h\n"
                    "ftrace-cc -O2 -Winvalid-pch -include all.h calls.c"));

INSTANTIATE_TEST_SUITE_P(
    Clang, Builds,
    testing::Values("FTRACE_CC=clang ftrace-cc -Werror calls.c",
                    "FTRACE_CC=clang ftrace-cc -O1 -fno-pie -no-pie calls.c",
                    "FTRACE_CC=clang ftrace-cc -O3 -static-pie -fcf-protection calls.c",
                    "FTRACE_CC=clang ftrace-cc -Os -static calls.c",
                    "FTRACE_CC=clang ftrace-cc -Oz -fno-plt -fno-integrated-as calls.c",
                    "FTRACE_CC=clang ftrace-cc -O2 -flto -fuse-ld=lld calls.c",
                    "FTRACE_CC=clang ftrace-cc -O2 -fsanitize=address calls.c",
                    "FTRACE_CXX=clang++ ftrace-c++ -O2 -x c++ calls.c",
                    "export FTRACE_CC='clang -Werror -O2'; ftrace-cc -E calls.c -o calls.i\n"
                    "ftrace-cc -S calls.i; FTRACE_CC='clang -Werror' ftrace-cc -c calls.s\n"
                    "ftrace-cc calls.o",
                    "export FTRACE_CC='clang -Werror'; ftrace-cc -E calls.c >/dev/null\n"
                    "ftrace-cc -MM calls.c; ftrace-cc -fsyntax-only calls.c; : >empty.S\n"
                    "ftrace-cc -c empty.S; ftrace-cc calls.c",
                    "printf '#!/bin/sh\\nexec clang \"$@\"' >compile; chmod +x compile\n"
                    "FTRACE_CC=./compile ftrace-cc calls.c"));

INSTANTIATE_TEST_SUITE_P(PlainRecipe, Builds,
                         testing::Values("gcc -O2 -fno-pie -pg -mfentry -mnop-mcount -c calls.c\n"
                                         "ftrace-cc -no-pie calls.o",
                                         "gcc -O2 -fno-pie -pg -mfentry -mnop-mcount -c calls.c\n"
                                         "ftrace-cc -no-pie -pg calls.o",
                                         "gcc -O2 -fno-pie -pg -mfentry -mnop-mcount -S calls.c\n"
                                         "ftrace-cc -static -Wl,--gc-sections calls.s"));

INSTANTIATE_TEST_SUITE_P(
    Compilers, Builds,
    testing::Values(
        "CC=ftrace-cc FTRACE_CC=ftrace-cc ftrace-cc calls.c",
        "export FTRACE_CC='ccache gcc'; ftrace-cc -c calls.c; rm calls.o\n"
        "ftrace-cc -c calls.c; ftrace-cc calls.o",
        "FTRACE_CC='ccache clang' ftrace-cc calls.c",
        "FTRACE_CC='ccache ftrace-cc' ftrace-cc calls.c",
        "ccache ftrace-cc -c calls.c; ccache ftrace-cc calls.o",
        "mkdir 'a b'; ln -s $(command -v gcc) 'a b'\n"
        "FTRACE_CC='a b/gcc' ftrace-cc calls.c",
        "mkdir d; for name in cc gcc; do ln -s \"$(command -v ftrace-cc)\" d/$name; done\n"
        "PATH=$PWD/d:$PATH FTRACE_CC=cc cc -flto calls.c",
        "mkdir d; printf '#!/bin/sh\\nexec ftrace-cc \"$@\"' >d/gcc; chmod +x d/gcc\n"
        "PATH=$PWD/d:$PATH gcc -flto calls.c",
        "mkdir c d; ln -s $(command -v ccache) c/gcc\n"
        "ln -s \"$(command -v ftrace-cc)\" d/gcc; PATH=$PWD/c:$PWD/d:$PATH gcc calls.c"));

TEST(StandIn, AnswersQuestionsAsTheCompilerDoes) {
  const Terminal terminal;
  for (const std::string question :
       {"--version", "-dumpversion", "-dumpmachine", "-v", "-print-prog-name=as",
        "-print-search-dirs", "", "-c", "-c absent.c", "calls.c -o", "-c calls.c --no-such-option",
        "-S absent.c", "-MM calls.c", "-M calls.c", "-E calls.c"}) {
    const Outcome ours = terminal.attempt("ftrace-cc " + question);
    const Outcome plain = terminal.attempt("\"$(command -v gcc)\" " + question);
    EXPECT_EQ(ours.exit_code, plain.exit_code) << question;
    EXPECT_EQ(ours.out, plain.out) << question;
    EXPECT_EQ(ours.err, plain.err) << question;
  }
}

TEST(StandIn, HelpGivesItsOwnOptionsAndThenTheCompilers) {
  EXPECT_THAT(Terminal().type("ftrace-cc --help"),
              AllOf(StartsWith("ftrace-cc"), HasSubstr("--libc=mini"), HasSubstr("Usage: gcc")));
}

TEST(StandIn, ErrorsInInlineAssemblyNameTheSourceLine) {
  const Terminal terminal;
  terminal.write("bad.c", "void f(void) {\n  __asm__(\"nonsense\");\n}\n");
  const Outcome outcome = terminal.attempt("ftrace-cc -c bad.c");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("bad.c:2: Error: no such instruction"));
}

TEST(StandIn, EveryCompilationSeesTheMacroAndTheHeader) {
  const Terminal terminal;
  terminal.write("api.c", "#include <ftrace.h>\n#if __FTRACE__ != 1\n#error\n#endif\nint x;\n");
  EXPECT_EQ(terminal.type("ftrace-cc -c api.c; FTRACE_CC=clang ftrace-cc -c api.c\n"
                          "ftrace-c++ -c -x c++ api.c; ftrace-cc -MM api.c"),
            "api.o: api.c\n");
}

TEST(StandIn, LinksTheKindOfFileThatWasAskedFor) {
  const Terminal terminal;
  const auto headers = [&](const std::string& option) {
    return terminal.type("ftrace-cc calls.c " + option + "; readelf -hld a.out");
  };
  EXPECT_THAT(headers("-fPIE -pie"), AllOf(HasSubstr("DYN ("), Not(HasSubstr("TEXTREL"))));
  EXPECT_THAT(headers("-no-pie"), AllOf(HasSubstr("EXEC ("), HasSubstr("INTERP")));
  EXPECT_THAT(headers("-static"), AllOf(HasSubstr("EXEC ("), Not(HasSubstr("INTERP"))));
  EXPECT_THAT(headers("-static-pie"), AllOf(HasSubstr("DYN ("), Not(HasSubstr("INTERP"))));
}

// gVisor's vDSO is linked so, and has a read-only dynamic section.
TEST(StandIn, AProgramStartsBesideALibraryThatWasLinkedForAHighAddress) {
  const Terminal terminal;
  terminal.write("high.c", "int high;");
  for (const std::string layout :
       {"-Wl,-Ttext-segment", "-fuse-ld=lld -Wl,-z,rodynamic,--image-base"}) {
    terminal.type("gcc -shared high.c -o high.so " + layout +
                  "=0xffffffffff700000\n"
                  "ftrace-cc calls.c -Wl,--no-as-needed ./high.so");
    EXPECT_EQ(terminal.trace_calls(), kCallsTree) << layout;
  }
}

// As after a failed dlsym, which calls the program's allocator too.
TEST(StandIn, AProgramFindsNoErrorOfTheLoadersWaiting) {
  const Terminal terminal;
  terminal.write("ask.c", "#include <dlfcn.h>\nint main(void) { return dlerror() != 0; }");
  EXPECT_EQ(
      terminal.attempt("ftrace-cc --compiler=x86_64-linux-musl-gcc ask.c && ./a.out").exit_code, 0);
}

TEST(StandIn, AStrippedProgramKeepsItsSleds) {
  const Terminal terminal;
  terminal.type("ftrace-cc -O2 -s calls.c");
  EXPECT_THAT(terminal.trace_calls(), HasSubstr("\n    a.out+0x"));
}

TEST(StandIn, AProgramWithItsOwnStartUpLinksWithoutTheRuntime) {
  const Terminal terminal;
  terminal.write("bare.c", R"(void _start(void) { __asm__("syscall" : : "a"(60), "D"(7)); })");
  for (const std::string options : {"-nostdlib -static -ffreestanding", "-nostartfiles"}) {
    EXPECT_EQ(terminal.attempt("ftrace-cc bare.c " + options + " && ./a.out").exit_code, 7);
  }
  EXPECT_EQ(terminal.type("ftrace-cc -shared -nostdlib -fPIC bare.c; nm -Du a.out"), "");
}

TEST(StandIn, TheSameCommandGivesTheSameBytes) {
  const Terminal terminal;
  terminal.type("for n in 1 2; do ftrace-cc -g -shared -fPIC calls.c -o $n.so; done");
  EXPECT_TRUE(terminal.read("1.so") == terminal.read("2.so"));
}

TEST(StandIn, TheLinkersDependencyFileNamesOnlyLastingFiles) {
  const Terminal terminal;
  terminal.type("ftrace-cc -c -fPIC calls.c; ftrace-cc -shared calls.o -Wl,--dependency-file=list");
  EXPECT_THAT(terminal.read("list"), AllOf(HasSubstr("calls.o"), Not(HasSubstr("/proc/"))));
}

TEST(StandIn, TheUsersOwnAssemblerIsTheOneThatRuns) {
  const Terminal terminal;
  terminal.type(
      "mkdir tools; printf '#!/bin/sh\\necho ran >>runs; exec as \"$@\"' >tools/as\n"
      "chmod +x tools/as; ftrace-cc -Btools calls.c");
  EXPECT_EQ(terminal.read("runs"), "ran\n");
  EXPECT_EQ(terminal.trace_calls(), kCallsTree);
  terminal.type("ftrace-cc -B tools -flto calls.c");
  EXPECT_THAT(terminal.read("runs"), StartsWith("ran\nran\nran\n"));
  EXPECT_EQ(terminal.trace_calls(), kCallsTree);
}

TEST(StandIn, CodeThatCannotBeTracedIsBuiltAsItIsWithAWarning) {
  const Terminal terminal;
  terminal.write("one.c", "int one(void) { return 1; }");
  for (const std::string option : {"-m32", "-fsplit-stack"}) {
    const Outcome outcome = terminal.attempt("ftrace-cc -c one.c -o ours.o " + option);
    EXPECT_THAT(outcome.err, StartsWith("ftrace-cc: warning: code built with " + option));
    terminal.type("gcc -c one.c -o plain.o " + option);
    EXPECT_EQ(terminal.read("ours.o"), terminal.read("plain.o"));
  }
}

TEST(StandIn, BadInputGetsOneLineThatNamesTheCause) {
  const Terminal terminal;
  const auto error_of = [&](const std::string& command) {
    const Outcome outcome = terminal.attempt(command);
    EXPECT_EQ(outcome.exit_code, 1) << command;
    return outcome.err;
  };
  EXPECT_EQ(error_of("ftrace-c++ --libc=musl calls.c"),
            "ftrace-c++: error: bad option --libc=musl; use --libc=system or --libc=mini\n");
  EXPECT_EQ(error_of("FTRACE_CC=no-such-cc ftrace-cc calls.c"),
            "ftrace-cc: error: cannot find \"no-such-cc\", which FTRACE_CC names\n");
  EXPECT_THAT(error_of("cp \"$(command -v ftrace-cc)\" .; ./ftrace-cc -c calls.c"),
              HasSubstr("lib/ftrace/gcc/as is missing"));
  EXPECT_EQ(error_of("printf '#!/bin/sh\\nexec \"%s\" \"$@\"' \"$(command -v ftrace-cc)\" >gcc\n"
                     "chmod +x gcc; PATH=$PWD ./gcc -c calls.c"),
            "ftrace-cc: error: every gcc on PATH leads back to this driver\n");
}

}  // namespace
}  // namespace ftrace::test
