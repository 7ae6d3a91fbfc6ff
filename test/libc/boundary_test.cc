// What compiles and links with --libc=mini, and what must not.

#include <gmock/gmock.h>

#include "test/support/workspace.h"

#include <regex>
#include <set>
#include <sstream>

namespace ftrace::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string kMini = built_path("lib/ftrace/mini");
const std::string kHello =
    "#include <stdio.h>\nint main(int argc, char** argv) { printf(\"%d\\n\", argc); }";

std::vector<std::string> public_headers() {
  std::vector<std::string> headers;
  const fs::path root = source_path("libc/include");
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const std::string name = entry.path().lexically_relative(root);
    if (entry.is_regular_file() && name.find("bits/") == std::string::npos) headers.push_back(name);
  }
  return headers;
}

std::set<std::string> words_of(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

class MiniBoundary : public testing::Test {
 protected:
  Outcome compile(const std::string& name, const std::string& text,
                  const Arguments& flags = {}) const {
    Arguments command = {built_path(name.ends_with(".c") ? "bin/ftrace-cc" : "bin/ftrace-c++"),
                         "--libc=mini", work_.write(name, text), "-o", "program"};
    command.insert(command.end(), flags.begin(), flags.end());
    return work_.run(command);
  }

  std::string include_everything() const {
    std::string text = "#define _GNU_SOURCE\n";
    for (const std::string& header : public_headers()) text += "#include <" + header + ">\n";
    return text;
  }

  Workspace work_;
};

// With -I, not -isystem, so that the compiler hides no warning.
TEST_F(MiniBoundary, EachHeaderCompilesAloneInEveryLanguageVersion) {
  for (std::string header : public_headers()) {
    const std::string line = "#include <" + header + ">\n";
    std::ranges::replace(header, '/', '_');
    work_.write(header + ".c", line + line + "typedef int not_empty;\n");
  }
  const std::string options = " -fsyntax-only -pedantic -Wall -Wextra -Wundef -nostdinc -I " +
                              kMini + "/include -isystem $(gcc -print-file-name=include) *.c";
  for (const std::string compiler :
       {"gcc -std=c89", "gcc -std=c89 -D_GNU_SOURCE", "gcc -std=c99 -D_POSIX_C_SOURCE=200809L",
        "gcc -std=c11 -D_XOPEN_SOURCE=600", "gcc -std=c17", "gcc -std=gnu17",
        "gcc -xc++ -std=c++98", "gcc -xc++ -std=c++20", "clang -std=c89 -D_GNU_SOURCE"}) {
    const Outcome outcome = work_.shell(compiler + options);
    EXPECT_EQ(outcome.exit_code, 0) << compiler;
    EXPECT_EQ(outcome.err, "") << compiler;
  }
}

// A configure script assumes that a name that links is also declared.
TEST_F(MiniBoundary, WhatIsDeclaredAndWhatLinksAreTheSame) {
  ASSERT_EQ(compile("all.c", include_everything(), {"-c", "-aux-info", "declared"}).exit_code, 0);
  ASSERT_EQ(compile("all.c", include_everything(), {"-E", "-dD"}).exit_code, 0);
  // Besides functions there are variables, and macros such as open64 that stand for a function.
  // dirent64 and rlimit64 stand for structures.
  // <libgen.h> has made a macro of basename, which <string.h> declares too.
  const std::set<std::string> declared = words_of(work_
                                                      .shell(R"(
    sed -En 's/.*extern [^(]*\b(\w+) \(.*/\1/p' declared
    sed -En '/\(/d; s/^extern (const )?(struct )?\w+\** (.*);/\3/p' program | sed 's/\[.*//; s/,//g'
    sed -En 's/^extern void \(\*(\w+)\).*/\1/p' program
    sed -En '/ (dirent|rlimit)$/d; s/^#define (\w+64|basename) [a-z_]+$/\1/p' program)")
                                                      .out);
  const std::set<std::string> defined = words_of(
      work_.shell("cd " + kMini + " && nm -g --defined-only *.a *.o | awk 'NF == 3 { print $3 }'")
          .out);
  std::vector<std::string> missing;
  std::vector<std::string> undeclared;
  std::ranges::set_difference(declared, defined, std::back_inserter(missing));
  std::ranges::set_difference(defined, declared, std::back_inserter(undeclared));
  std::erase_if(undeclared, [](const std::string& name) {
    return name.starts_with('_') || name.starts_with("DW.");
  });
  EXPECT_GT(declared.size(), 1100);
  EXPECT_THAT(missing, IsEmpty());
  EXPECT_THAT(undeclared, IsEmpty());

  std::string table = "const void* everything[] = {";
  for (const std::string& name : declared) table += "&" + name + ",\n";
  const Outcome linked =
      compile("all.c", include_everything() + table +
                           "};\nint main(int argc, char** argv) { return !everything[argc]; }");
  EXPECT_EQ(linked.exit_code, 0) << linked.err;
}

TEST_F(MiniBoundary, LibstdcxxFindsAllThatItCalls) {
  const Outcome linked =
      compile("a.cpp", "int main() {}",
              {"-Wl,--no-gc-sections,--whole-archive", "-lstdc++", "-Wl,--no-whole-archive"});
  EXPECT_EQ(linked.exit_code, 0) << linked.err;
}

// An archive that was built on glibc 2.38 or later calls these.
TEST_F(MiniBoundary, HasTheNamesOfC23sConversions) {
  ASSERT_THAT(compile("a.c", R"(
    #include <stdio.h>
    #include <stdlib.h>
    #include <wchar.h>
    long __isoc23_strtol(), __isoc23_strtoll(), __isoc23_strtoul(), __isoc23_strtoull();
    long __isoc23_strtoimax(), __isoc23_strtoumax(), __isoc23_wcstol(), __isoc23_wcstoull();
    int __isoc23_sscanf(const char*, const char*, ...), __isoc23_swscanf(const wchar_t*, const wchar_t*, ...);
    int main() {
      int a = 0, b = 0, old = 1;
      __isoc23_sscanf("0b11", "%i", &a);
      __isoc23_swscanf(L"101", L"%b", &b);
      sscanf("0b11", "%i", &old);
      printf("%ld %ld %ld %ld ", __isoc23_strtol("-0b11", NULL, 0), __isoc23_strtoll("0B1", NULL, 2),
             __isoc23_strtoul("0b1", NULL, 16), __isoc23_strtoull("0b2", NULL, 0));
      printf("%ld %ld %ld %ld ", __isoc23_strtoimax("7", NULL, 10), __isoc23_strtoumax("010", NULL, 0),
             __isoc23_wcstol(L"0b10", NULL, 0), __isoc23_wcstoull(L"0x10", NULL, 0));
      printf("%d %d %d %ld", a, b, old, strtol("0b11", NULL, 0));
    })")
                  .err,
              IsEmpty());
  EXPECT_EQ(work_.run({"./program"}).out, "-3 1 177 0 7 8 2 16 3 5 0 0");
}

TEST_F(MiniBoundary, HidesALibraryWhoseHeadersAreHidden) {
  const std::string probe = "char zlibVersion(); int main() { return !zlibVersion; }";
  EXPECT_THAT(compile("a.c", probe, {"-lz"}).err, HasSubstr("hides -lz"));
  EXPECT_THAT(compile("a.c", probe, {"-l", ":libz.a"}).err, HasSubstr("give -I/usr/include"));
  EXPECT_EQ(compile("a.c", probe, {"-I/usr/include", "-lz"}).exit_code, 0);
  EXPECT_EQ(compile("a.c", probe, {"-L/usr/lib/x86_64-linux-gnu", "-lz"}).exit_code, 0);
  EXPECT_EQ(compile("a.c", kHello, {"-latomic", "-lm", "-lcrypt"}).exit_code, 0);
  ASSERT_EQ(compile("a.c", probe, {"-c"}).exit_code, 0);
  fs::rename(work_.path("program"), work_.path("a.o"));
  EXPECT_NO_THROW(work_.build("a.o", {"--libc=mini", "-lz"}));
}

TEST_F(MiniBoundary, HidesALibraryHoweverItIsNamed) {
  for (const Arguments& flags : std::vector<Arguments>{{"-Wl,-lz"},
                                                       {"-Wl,--as-needed,-l,z"},
                                                       {"-Xlinker", "-l", "-Xlinker", "z"},
                                                       {"-Wl,--library=z"}}) {
    EXPECT_THAT(compile("a.c", kHello, flags).err, HasSubstr("hides -lz")) << flags[0];
  }
  EXPECT_EQ(compile("a.c", kHello, {"-Wl,-L,/usr/lib/x86_64-linux-gnu,-lz"}).err, "");
}

TEST_F(MiniBoundary, APackagesFolderShowsOnlyItsOwnLibraryAndThoseAfterIt) {
  for (const std::string folder : {"/usr/include/libxml2", "/usr/include/lzo", "/usr/include2",
                                   "/usr/include/gtest", "/usr/local/include"}) {
    EXPECT_THAT(compile("a.c", kHello, {"-I" + folder, "-lz", "-lgtest"}).err,
                HasSubstr("hides -lz"))
        << folder;
  }
  EXPECT_EQ(compile("a.c", kHello, {"-I/usr/include/gtest", "-lgtest_main", "-lz"}).err, "");
  EXPECT_EQ(compile("a.c", kHello, {"-I/usr/include/", "-lz"}).err, "");
}

// CMake's probe compiles and links in two separate commands.
TEST_F(MiniBoundary, HidesALibraryFromCmakesProbe) {
  work_.write("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.16)
    set(CMAKE_C_COMPILER_FORCED ON)
    project(probe C)
    include(CheckLibraryExists)
    check_library_exists(z zlibVersion "" HIDDEN)
    string(APPEND CMAKE_C_FLAGS " -I/usr/include")
    check_library_exists(z zlibVersion "" SHOWN)
    message("hidden=${HIDDEN} shown=${SHOWN}"))");
  EXPECT_THAT(work_
                  .run({"cmake", "-B", "build", "-DCMAKE_C_COMPILER=" + built_path("bin/ftrace-cc"),
                        "-DCMAKE_C_FLAGS=--libc=mini"})
                  .err,
              HasSubstr("hidden= shown=1"));
}

// Some compilers keep the C++ library's headers in include/c++ itself, and a folder of C's headers
// may be under one called c++.
TEST_F(MiniBoundary, FindsTheCxxHeadersWhateverTheirFolderIsCalled) {
  fs::create_directories(work_.path("c++/c"));
  work_.write("c++/of_cxx", "");
  work_.write("c++/c/of_c", "");
  const std::string compiler = work_.write("g++", R"(#!/bin/sh
    case $* in
      *-nostdinc++*) exec g++ "$@" -isystem "$PWD/c++/c" ;;
      *-nostdinc*) exec g++ "$@" ;;
      *) exec g++ "$@" -isystem "$PWD/c++" -isystem "$PWD/c++/c" ;;
    esac)");
  fs::permissions(compiler, fs::perms::owner_all);
  const auto finds = [&](const std::string& header) {
    return work_
               .run({built_path("bin/ftrace-c++"), "--libc=mini", "-c",
                     work_.write("a.cc", "#include <" + header + ">\n")},
                    {.environment = {"FTRACE_CXX=" + compiler}})
               .exit_code == 0;
  };
  EXPECT_TRUE(finds("of_cxx"));
  EXPECT_FALSE(finds("of_c"));
}

TEST_F(MiniBoundary, AProgramCarriesOnlyWhatItCalls) {
  ASSERT_EQ(compile("a.c", kHello).exit_code, 0);
  const std::string symbols = work_.run({"nm", "program"}).out;
  EXPECT_THAT(symbols, HasSubstr(" printf\n"));
  EXPECT_THAT(symbols,
              Not(testing::ContainsRegex("musl|setlocale|wcs|mbr|wide_|ctype|iconv|scanf|malloc")));
  ASSERT_EQ(
      compile("a.c", "#include <stdio.h>\nint main(int n) { return scanf(\"%d\", &n); }").exit_code,
      0);
  EXPECT_THAT(work_.run({"nm", "program"}).out,
              Not(testing::ContainsRegex("musl|WideSource|isoc23_v")));
}

// Programs pass most of these constants straight to the kernel.
TEST_F(MiniBoundary, ConstantsHaveGlibcsValues) {
  const std::string headers = include_everything();
  ASSERT_EQ(compile("all.c", headers, {"-E", "-dM"}).exit_code, 0);
  // glibc works these out, or leaves them to sysconf, at run time. RE_DUP_MAX is musl's.
  const std::set<std::string> our_own = {
      "RE_DUP_MAX",           "MINSIGSTKSZ", "SIGSTKSZ", "_POSIX_CPUTIME", "_POSIX_MONOTONIC_CLOCK",
      "_POSIX_THREAD_CPUTIME"};
  const std::string macros = work_.read("program");
  const std::regex constant(R"(#define ((?:[A-Z]|_[A-Z])\w*) \(?-?[0-9])");
  std::string text = headers + "int main(void) {\n";
  for (std::sregex_iterator it(macros.begin(), macros.end(), constant), end; it != end; ++it) {
    const std::string name = (*it)[1];
    if (our_own.contains(name) || name.ends_with("_H")) continue;
    text.append("printf(\"")
        .append(name)
        .append("=%La\\n\", (long double)")
        .append(name)
        .append(");\n");
  }
  ASSERT_EQ(compile("all.c", text + "}").err, "");
  const std::set<std::string> ours = words_of(work_.run({"./program"}).out);
  const Outcome glibc = work_.shell("gcc -w all.c -o glibc && ./glibc");
  ASSERT_EQ(glibc.err, "");
  std::vector<std::string> different;
  std::ranges::set_difference(ours, words_of(glibc.out), std::back_inserter(different));
  EXPECT_GT(ours.size(), 900);
  EXPECT_THAT(different, IsEmpty());
}

// A program may define any other public name without affecting the libc.
TEST_F(MiniBoundary, LibcUsesOnlyTheReplaceableOnesOfItsPublicNames) {
  const Outcome used = work_.shell("strip --strip-debug -o libc.a " + kMini + R"(/libc.a
    objdump -r libc.a | awk '$2 ~ /^R_/ { sub(/[-+].*/, "", $3); print $3 }' |
      grep '^[a-z]' | grep -v ^ftrace_)");
  EXPECT_THAT(words_of(used.out),
              testing::ElementsAre("aligned_alloc", "environ", "error_message_count",
                                   "error_one_per_line", "error_print_progname", "free", "malloc",
                                   "optarg", "opterr", "optind", "optopt", "realloc"));
}

TEST_F(MiniBoundary, NoSystemHeaderOrLibraryIsUsed) {
  const Outcome built =
      compile("all.c", include_everything() + kHello,
              {"-H", "-Wl,--trace", "-lm", "-lpthread", "-lrt", "-ldl", "-lutil", "-lc"});
  ASSERT_EQ(built.exit_code, 0) << built.err;
  EXPECT_THAT(built.err, HasSubstr("mini/include/stdio.h"));
  EXPECT_THAT(built.err, Not(HasSubstr("/usr/include")));
  EXPECT_THAT(built.out, HasSubstr("mini/libc.a"));
  EXPECT_THAT(built.out, Not(testing::ContainsRegex("x86_64-linux-gnu/(lib|crt)")));
  EXPECT_THAT(work_.run({"readelf", "-lW", "program"}).out,
              Not(testing::ContainsRegex("INTERP|DYNAMIC|GNU_STACK[^\n]*RWE")));
}

TEST_F(MiniBoundary, WhatIsOutsideDoesNotCompile) {
  for (const std::string header : {"threads.h", "aio.h", "resolv.h", "linux/fs.h", "zlib.h"}) {
    EXPECT_THAT(compile("a.c", "#include <" + header + ">\n", {"-c"}).err,
                HasSubstr(header + ": No such file"));
  }
}

TEST_F(MiniBoundary, NamingTheSystemFolderDoesNotHideOurHeaders) {
  for (const std::string option :
       {"-I/usr/include", "-I/usr/include/", "-I/usr/lib/../include", "-isystem/usr/include"}) {
    const Outcome built = compile("a.c", kHello, {"-H", "-c", option});
    EXPECT_EQ(built.exit_code, 0) << option;
    EXPECT_THAT(built.err, Not(HasSubstr(" /usr/include"))) << option;
  }
}

TEST_F(MiniBoundary, NamingTheSystemFolderShowsTheKernelsHeaders) {
  EXPECT_EQ(compile("a.c", "#include <linux/futex.h>\n" + kHello, {"-I/usr/include"}).err, "");
}

TEST_F(MiniBoundary, WhatIsOutsideDoesNotLink) {
  for (const std::string name : {"thrd_create", "res_query", "aio_read", "mq_open"}) {
    const Outcome outcome =
        compile("a.c", "int NAME(void); int main() { return NAME(); }",
                {"-DNAME=" + name, "-fno-builtin", "-lm", "-ldl", "-lpthread", "-lutil"});
    EXPECT_THAT(outcome.err, HasSubstr("undefined reference to `" + name));
  }
  EXPECT_THAT(compile("a.c", kHello, {"-shared"}).err, HasSubstr("cannot be used with -shared"));
}

TEST_F(MiniBoundary, WorksWithEachLinkerAndCompiler) {
  for (const std::string option :
       {"-fuse-ld=gold", "-fuse-ld=lld", "-flto", "-fPIC", "-D_FORTIFY_SOURCE=2"}) {
    const std::string program = work_.build(work_.write("a.c", kHello), {"--libc=mini", option});
    const Outcome outcome = work_.run({program, "--ftrace"});
    EXPECT_EQ(outcome.out, "1\n") << option;
    EXPECT_THAT(outcome.err, HasSubstr("   printf\n")) << option;
  }
  const std::string program = work_.build(work_.path("a.c"), {"--libc=mini"}, "program",
                                          {.environment = {"FTRACE_CC=clang"}});
  EXPECT_THAT(work_.run({program, "--ftrace"}).err, HasSubstr("   printf\n"));
}

TEST_F(MiniBoundary, LinksASimpleObjectCompiledWithGlibcsHeaders) {
  work_.write("plain.c", R"(
    #include <setjmp.h>
    #include <stdio.h>
    int main() {
      sigjmp_buf back;
      int n = 0;
      if (!sigsetjmp(back, 1)) siglongjmp(back, 1);
      sscanf("42", "%d", &n);
      return n;
    })");
  ASSERT_EQ(work_.shell("gcc -c -O2 -fno-pie -pg -mfentry -mnop-mcount plain.c").exit_code, 0);
  const Outcome outcome = work_.run({work_.build("plain.o", {"--libc=mini"}), "--ftrace"});
  EXPECT_EQ(outcome.exit_code, 42);
  EXPECT_THAT(outcome.err, HasSubstr(" main\n"));
  EXPECT_THAT(outcome.err, HasSubstr("   sscanf\n"));
}

TEST_F(MiniBoundary, LinksAnObjectThatWasFortifiedAndKeepsItsChecks) {
  work_.write("plain.c", R"(
    #include <ctype.h>
    #include <stdio.h>
    #include <string.h>
    int main(int argc, char** argv) {
      char copy[8], line[12];
      strcpy(copy, argv[1]);
      sprintf(line, "%s%s", copy, argv[2]);
      printf("%s %d %c", line, !isalpha(*copy), toupper(*copy));
    })");
  ASSERT_EQ(work_.shell("gcc -c -O2 -D_FORTIFY_SOURCE=2 plain.c").exit_code, 0);
  const std::string program = work_.build("plain.o", {"--libc=mini"});
  EXPECT_EQ(work_.run({program, "seven77", "four"}).out, "seven77four 0 S");
  EXPECT_THAT(work_.run({program, "eight888", ""}).err, HasSubstr("buffer overflow"));
  EXPECT_THAT(work_.run({program, "seven77", "five5"}).err, HasSubstr("buffer overflow"));
}

TEST_F(MiniBoundary, StrerrorRIsPosixsWithoutGnuSource) {
  ASSERT_THAT(compile("a.c", R"(
    #include <errno.h>
    #include <stdio.h>
    #include <string.h>
    int main() {
      char text[8];
      int error = strerror_r(ENOENT, text, sizeof text);
      printf("%d %s", error == ERANGE, text);
    })")
                  .err,
              IsEmpty());
  EXPECT_EQ(work_.run({"./program"}).out, "1 No such");
}

}  // namespace
}  // namespace ftrace::test
