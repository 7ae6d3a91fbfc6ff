// Where names and sleds come from: libraries, debug files, and symbol tables that are damaged.
#include <elf.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <functional>
#include <random>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string library() { return built("library.c", {"-shared", "-fPIC"}); }

using Libraries = Traced;

TEST_F(Libraries, ThatAreLinkedAreTracedFromConstructorToDestructor) {
  for (const char* binding : {"-Wl,-z,lazy", "-fno-plt"}) {
    SCOPED_TRACE(binding);
    const std::string program = built("host.c", {"-DLINKED", library(), binding});
    const char* tree =
        "loaded main(forward(exported_tail(hidden))*2 exported({inside 1} callback hidden)) "
        "unloaded";
    const Outcome outcome = succeed({program, "--ftrace"});
    EXPECT_EQ(outcome.out, "5 12\n");
    EXPECT_EQ(CallLog(outcome.err).tree(), tree);
    succeed({program, "--ftrace-record=recording"});
    EXPECT_EQ(recorded().tree(), tree);
  }
}

TEST_F(Libraries, ThatAreOpenedLateAreTracedAndFiltered) {
  EXPECT_EQ(CallLog(succeed({built("host.c"), library(), "close", "--ftrace"}).err).tree(),
            "main(loaded exported({inside 1} callback hidden) unloaded)");
  const CallLog log(
      succeed({built("host.c"), library(), "close", "--ftrace-only=hidden,absent"}).err);
  EXPECT_EQ(log.only({"hidden"}).count("hidden"), 1);
  EXPECT_EQ(log.count("exported"), 0);
  EXPECT_EQ(log.other_text(), "ftrace: --ftrace-only: no function matches 'absent'\n");
}

TEST_F(Libraries, OfOneCompilerAreTracedInAProgramOfTheOther) {
  const std::string by_clang = built("library.c", {"-shared", "-fPIC"}, {"FTRACE_CC=clang"});
  EXPECT_EQ(CallLog(succeed({built("host.c"), by_clang, "close", "--ftrace"}).err).tree(),
            "main(loaded exported({inside 1} callback hidden) unloaded)");
}

class PlainHost : public Traced {
 protected:
  Outcome run_host(const std::string& ending, const Launch& launch = {}) const {
    return run({built_plainly("gcc", "host.c"), library(), ending}, launch);
  }
};

TEST_F(PlainHost, RunsAnInstrumentedLibraryUntraced) {
  const Outcome outcome = run_host("close");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.out + outcome.err, "12\n");
}

TEST_F(PlainHost, ThatIsStaticRunsItUntracedAndSaysSo) {
  const Outcome outcome =
      succeed({built_plainly("gcc", "host.c", {"-static"}), library(), "return"},
              with_variable("--ftrace"));
  EXPECT_EQ(outcome.err, "ftrace: a library that a static program loads runs untraced\n");
}

TEST_F(PlainHost, TracesItThroughTheVariableWhateverTheEnding) {
  const std::string calls = "loaded exported({inside 1} hidden)";
  const std::tuple<const char*, int, int, std::string> endings[] = {
      {"return", 0, 0, calls + " unloaded"},
      {"close", 0, 0, calls + " unloaded"},
      {"_exit", 4, 0, calls},
      {"exec", 8, 0, calls},
      {"abort", -1, SIGABRT, calls}};
  for (const auto& [ending, exit_code, signal, tree] : endings) {
    SCOPED_TRACE(ending);
    const Outcome outcome = run_host(ending, with_variable("--ftrace"));
    EXPECT_EQ(outcome.out, "12\n");
    EXPECT_EQ(outcome.exit_code, exit_code);
    EXPECT_EQ(outcome.signal, signal);
    EXPECT_EQ(CallLog(outcome.err).tree() + CallLog(outcome.err).other_text(), tree);
    run_host(ending, with_variable("--ftrace-record=recording"));
    EXPECT_EQ(recorded().tree(), tree);
  }
}

TEST_F(PlainHost, ThatIsLinkedWithTheLibraryTracesItToo) {
  const Outcome outcome =
      succeed({built_plainly("gcc", "host.c", {"-DLINKED", library()})}, with_variable("--ftrace"));
  EXPECT_EQ(CallLog(outcome.err).tree(),
            "loaded exported_tail(hidden)*2 exported({inside 1} hidden) unloaded");
}

TEST_F(PlainHost, LetsTheLibraryStartTracingItself) {
  const Outcome outcome = run_host("api");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(CallLog(outcome.err).tree() + CallLog(outcome.err).other_text(), "hidden");
}

class Names : public Traced {
 protected:
  CallLog trace(const std::string& program = "./program") const {
    const Outcome outcome = succeed({program, "--ftrace"});
    EXPECT_EQ(outcome.out, kCallsOutput);
    return CallLog(outcome.err);
  }

  void strip_with_debug_link(const std::string& program) const {
    succeed({"objcopy", "--only-keep-debug", program, "program.debug"});
    succeed({"objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program, "program"});
  }

  // The calls of calls.c are all there, named by their offsets, with one warning.
  void expect_offsets(const std::string& original, const std::string& cause) const {
    const CallLog log = trace();
    const CallLog named = trace(original);
    EXPECT_THAT(log.other_text(), HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(log.other_text(), '\n'), 1) << log.other_text();
    ASSERT_EQ(log.lines().size(), named.lines().size());
    const std::string symbols = succeed({"nm", original}).out;
    for (size_t i = 0; i < log.lines().size(); i++) {
      const CallLine& line = log.lines()[i];
      ASSERT_THAT(line.text, testing::StartsWith("program+0x"));
      EXPECT_THAT(symbols,
                  HasSubstr("0" + line.text.substr(10) + " T " + named.lines()[i].text + "\n"));
      EXPECT_EQ(line.depth, named.lines()[i].depth);
    }
  }
};

TEST_F(Names, OfAStrippedProgramAreOffsetsWithOneWarning) {
  succeed({"strip", built("calls.c"), "-o", "program"});
  expect_offsets(built("calls.c"), "is stripped");
}

TEST_F(Names, ComeFromADebugFileBesideTheProgramOrInItsDebugFolder) {
  for (const std::string& program : {built("calls.c"), built("calls.c", {"-Wl,--build-id=none"}),
                                     built_by_plain_recipe("calls.c")}) {
    strip_with_debug_link(program);
    EXPECT_EQ(trace().tree() + trace().other_text(), kCallsTree);
    fs::create_directory(path(".debug"));
    fs::rename(path("program.debug"), path(".debug/program.debug"));
    EXPECT_EQ(trace().tree() + trace().other_text(), kCallsTree);
  }
}

TEST_F(Names, NeverComeFromTheDebugFileOfAnotherBuild) {
  for (const std::string& program : {built("calls.c"), built("calls.c", {"-Wl,--build-id=none"})}) {
    strip_with_debug_link(program);
    succeed({"objcopy", "--only-keep-debug", built("flood.c"), "program.debug"});
    expect_offsets(program, "is stripped");
  }
}

TEST_F(Names, AreFoundWhenTheProgramIsDeletedOrRunThroughTheLoader) {
  fs::copy_file(built("calls.c"), path("program"));
  EXPECT_EQ(CallLog(succeed({"/lib64/ld-linux-x86-64.so.2", "./program", "--ftrace"}).err).tree(),
            kCallsTree);
  EXPECT_EQ(CallLog(shell("exec 3<program; rm program; /dev/fd/3 --ftrace").err).tree(),
            kCallsTree);
}

TEST_F(Names, WithControlCharactersAreEscaped) {
  succeed({"objcopy", "--redefine-sym", "finish=a\nb\x1b[2J", built("calls.c"), "program"});
  EXPECT_EQ(trace().count("a\\x0ab\\x1b[2J"), 1);
}

TEST_F(Names, AProgramWithNoSledsSaysSo) {
  succeed({built_path("bin/ftrace-cc"), built_plainly("gcc", "calls.c", {"-c"}), "-o", "program"});
  const CallLog log = trace();
  EXPECT_EQ(log.tree(), "");
  EXPECT_THAT(log.other_text(), HasSubstr("program has no sleds to patch"));
}

TEST_F(Names, AStrippedProgramOfThePlainRecipeSaysWhyItHasNoSleds) {
  succeed({"strip", built_by_plain_recipe("calls.c"), "-o", "program"});
  const CallLog log = trace();
  EXPECT_EQ(log.tree(), "");
  EXPECT_EQ(log.other_text(), "ftrace: " + fs::canonical(path("program")).string() +
                                  " is stripped: it has no symbol table and no debug file, so no "
                                  "sleds can be found in it\n");
}

// A program's file, to damage where the loader does not look.
struct ProgramFile {
  template <typename T>
  T* at(size_t offset) {
    return reinterpret_cast<T*>(&bytes[offset]);
  }
  Elf64_Ehdr& header() { return *at<Elf64_Ehdr>(0); }
  Elf64_Shdr* sections() { return at<Elf64_Shdr>(header().e_shoff); }
  Elf64_Shdr& table() {
    Elf64_Shdr* section = sections();
    while (section->sh_type != SHT_SYMTAB) section++;
    return *section;
  }
  Elf64_Shdr& names() { return sections()[table().sh_link]; }
  Elf64_Sym& symbol(const std::string& name) {
    auto* entry = at<Elf64_Sym>(table().sh_offset);
    while (at<char>(names().sh_offset + entry->st_name) != name) entry++;
    return *entry;
  }

  std::string bytes;
};

class Damage : public Names {
 protected:
  void damage(const std::string& program, const std::function<void(ProgramFile&)>& harm) const {
    ProgramFile file = {read_file(program)};
    harm(file);
    fs::permissions(write("program", file.bytes), fs::perms::owner_all);
  }
};

TEST_F(Damage, ToTheWholeTableGetsAMessageThatNamesIt) {
  const std::pair<void (*)(ProgramFile&), const char*> cases[] = {
      {[](ProgramFile& f) { f.bytes.resize(f.table().sh_offset + 100); }, "is truncated"},
      {[](ProgramFile& f) { f.bytes.pop_back(); }, "is truncated"},
      {[](ProgramFile& f) { f.header().e_shoff = -64; }, "is truncated"},
      {[](ProgramFile& f) { f.header().e_shentsize = 7; }, "corrupt section headers"},
      {[](ProgramFile& f) { f.table().sh_size = -24; }, "corrupt symbol table"},
      {[](ProgramFile& f) { f.table().sh_link = 9999; }, "corrupt symbol table"},
      {[](ProgramFile& f) { f.names().sh_size -= 1; }, "corrupt symbol table"},
  };
  for (const auto& [harm, cause] : cases) {
    SCOPED_TRACE(cause);
    damage(built("calls.c"), harm);
    expect_offsets(built("calls.c"), cause);
    damage(built_by_plain_recipe("calls.c"), harm);
    const CallLog log = trace();
    EXPECT_EQ(log.tree(), "");
    EXPECT_THAT(log.other_text(), HasSubstr(cause));
  }
}

TEST_F(Damage, ToOneSymbolCostsOnlyThatFunction) {
  void (*const harms[])(ProgramFile&) = {
      [](ProgramFile& f) { f.symbol("parse").st_name = -1; },
      [](ProgramFile& f) { f.symbol("parse").st_value = 0xdead0000; },
      [](ProgramFile& f) { f.symbol("parse").st_size = -1; },
  };
  for (const auto harm : harms) {
    damage(built_by_plain_recipe("calls.c"), harm);
    const CallLog log = trace();
    EXPECT_EQ(log.tree(), "main(load(token*2) serve(handle(token)*2) finish)");
    EXPECT_THAT(log.other_text(), HasSubstr("has a corrupt symbol table"));
  }
}

TEST_F(Damage, AtRandomNeverChangesWhatTheProgramDoes) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; round++) {
    SCOPED_TRACE(round);
    damage(round % 2 == 0 ? built("calls.c") : built_by_plain_recipe("calls.c"),
           [&](ProgramFile& file) {
             const size_t start = file.table().sh_offset;
             for (int i = 0; i < 300; i++) {
               file.bytes[start + random() % (file.bytes.size() - start)] = random();
             }
           });
    EXPECT_LE(trace().lines().size(), 11);
  }
}

}  // namespace
}  // namespace ftrace::test
