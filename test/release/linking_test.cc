// Objects and static libraries that a release compiled link with today's drivers, runtime and libc.

#include <set>
#include <sstream>

#include "test/release/toolset.h"

namespace ftrace::test {
namespace {

using testing::IsEmpty;

class OldObjects : public BesideRelease {
 protected:
  // `input` was compiled from steps.c.
  void expect_traced(const std::string& input, const Arguments& flags, const Launch& launch = {}) {
    SCOPED_TRACE(testing::PrintToString(flags));
    compile(new_, Arguments{input, "-o", "steps"} + flags, launch);
    EXPECT_EQ(succeed({"./steps"}).err, "");
    const CallLog log(succeed({"./steps", "--ftrace"}).err);
    EXPECT_EQ(work_in(log) + log.other_text(), kWorkTree);
    succeed({"./steps", "--ftrace-record=recording"});
    EXPECT_EQ(work_in(read_with(new_, "recording")), kWorkTree);
  }
};

TEST_P(OldObjects, AreTracedInEachKindOfProgram) {
  compile(old_, {"-c", "-ffunction-sections", fixture("steps.c")});
  for (const Arguments& flags : {Arguments{"-pie"},
                                 {"-no-pie"},
                                 {"-static"},
                                 {"-static-pie"},
                                 {"-fuse-ld=gold"},
                                 {"-fuse-ld=lld", "-Wl,--gc-sections"}}) {
    expect_traced("steps.o", flags);
  }
}

TEST_P(OldObjects, AreTracedFromAnArchiveOrAPartialLink) {
  compile(old_, {"-c", "-fno-pie", "-fcf-protection", fixture("steps.c")});
  succeed({"ar", "rcs", "libsteps.a", "steps.o"});
  expect_traced("libsteps.a", {"-no-pie"});
  compile(old_, {"-r", "steps.o", "-o", "partial.o"});
  expect_traced("partial.o", {"-no-pie"});
}

TEST_P(OldObjects, AreTracedAfterLinkTimeOptimisation) {
  compile(old_, {"-c", "-flto", fixture("steps.c")});
  expect_traced("steps.o", {"-flto"});
}

TEST_P(OldObjects, OfClangAreTraced) {
  const Launch clang = {.environment = {"FTRACE_CC=clang"}};
  compile(old_, {"-c", fixture("steps.c")}, clang);
  expect_traced("steps.o", {}, clang);
}

TEST_P(OldObjects, ThatThrowAreTraced) {
  succeed({old_.program("ftrace-c++"), "-O2", "-c", fixture("names.cpp")});
  succeed({new_.program("ftrace-c++"), "names.o", "-o", "names"});
  EXPECT_EQ(CallLog(succeed({"./names", "--ftrace"}).err).tree(),
            "main(json::Reader::Reader json::Reader::operator()(json::fail<...>) "
            "json::Reader::~Reader recover)");
}

TEST_P(OldObjects, ShareAProgramWithNewOnes) {
  compile(old_, {"-c", "-DPREFIX=old", fixture("plugin.c"), "-o", "old.o"});
  compile(new_, {"-c", "-DPREFIX=new", fixture("plugin.c"), "-o", "new.o"});
  write("main.c", "int old_entry(), new_entry(); int main() { old_entry(); return new_entry(); }");
  compile(new_, {"main.c", "old.o", "new.o", "-o", "both"});
  EXPECT_EQ(CallLog(succeed({"./both", "--ftrace-under=main"}).err).tree(),
            "main(old_entry({inside 7} old_inner) new_entry({inside 7} new_inner))");
}

TEST_P(OldObjects, UseTheApiOnEachLibc) {
  for (const char* libc : {"--libc=system", "--libc=mini"}) {
    SCOPED_TRACE(libc);
    compile(old_, {libc, "-c", "-DPROGRAM", fixture("api.c")});
    compile(old_, {libc, "api.o", "-o", "old"});
    compile(new_, {libc, "api.o", "-o", "new"});
    const std::string events = succeed({"./old"}).out;
    ASSERT_NE(events, "");
    std::filesystem::remove(path("snapshot"));
    EXPECT_EQ(succeed({"./new"}).out, events);
    EXPECT_EQ(read_with(new_, "snapshot").tree(), "add({adding -3 4 \"text\"} twice)");
  }
}

TEST_P(OldObjects, ForTheMiniLibcAreTraced) {
  compile(old_, {"--libc=mini", "-c", fixture("steps.c")});
  expect_traced("steps.o", {"--libc=mini"});
}

// An object holds the layouts, constants and inline functions of the headers that it was compiled
// with. The release's own tests of its libc use most of those, and print what glibc prints.
TEST_P(OldObjects, ForTheMiniLibcBehaveAsBefore) {
  for (const char* name : {"allocator.c", "files.c", "mathematics.c", "numbers.c", "objects.cpp",
                           "portability.c", "printf.c", "processes.c", "scanf.c", "streams.c",
                           "strings.c", "threads.c", "time.c", "users.c", "utilities.c"}) {
    SCOPED_TRACE(name);
    const std::string source = GetParam().source_path("test/libc/programs/") + name;
    const std::string driver = source.ends_with(".c") ? "ftrace-cc" : "ftrace-c++";
    succeed({old_.program(driver), "--libc=mini", "-O1", "-fno-builtin", "-D_GNU_SOURCE",
             "-fstack-protector-strong", "-c", source, "-o", "old.o"});
    const auto output_with = [&](const Toolset& tools, const Arguments& options) {
      succeed(Arguments{tools.program(driver), "--libc=mini", "old.o", "-lm", "-o", "program"} +
              options);
      // The programs make files, so each run has a folder of its own.
      const Workspace folder;
      return succeed({path("program")}, {.directory = folder.directory()}).out;
    };
    // The first release lacks a name that libstdc++ calls where it was built on glibc 2.38 or
    // later.
    const Arguments lacking = {"-Wl,-u,strtoul,--defsym=__isoc23_strtoul=strtoul"};
    // The outputs run to megabytes, which is too much to show.
    EXPECT_TRUE(output_with(old_, lacking) == output_with(new_, {}));
  }
}

class OldMiniLibc : public BesideRelease {
 protected:
  // The words that `command` prints in the release's folder of the mini libc, and not in today's.
  std::set<std::string> gone(const std::string& command) const {
    const auto words_in = [&](const Toolset& tools) {
      std::istringstream text(
          succeed({"bash", "-c", command}, {.directory = tools.prefix / "lib/ftrace/mini"}).out);
      return std::set<std::string>(std::istream_iterator<std::string>(text), {});
    };
    std::set<std::string> words = words_in(old_);
    EXPECT_FALSE(words.empty());
    for (const std::string& word : words_in(new_)) words.erase(word);
    return words;
  }
};

TEST_P(OldMiniLibc, HasNoHeaderOrLibraryThatIsGone) {
  EXPECT_THAT(gone("ls *.a; find include -name '*.h' -not -path '*/bits/*'"), IsEmpty());
}

// A name with an underscore in front counts only if a header has it. The rest are the libc's own.
TEST_P(OldMiniLibc, HasNoSymbolThatIsGone) {
  EXPECT_THAT(
      gone("nm -gj --defined-only libc.a libm.a crt.o | grep -v : >" + path("all") +
           "; grep '^[a-z]' " + path("all") + "; grep -rohw '_[A-Za-z0-9_]*' '" +
           (old_.prefix / "lib/ftrace/mini/include").string() + "' | grep -xFf " + path("all")),
      IsEmpty());
}

BESIDE_EACH_RELEASE(OldObjects);
BESIDE_EACH_RELEASE(OldMiniLibc);

}  // namespace
}  // namespace ftrace::test
