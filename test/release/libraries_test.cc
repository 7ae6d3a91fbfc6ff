// A shared library finds the process's one runtime when it is loaded, and either of the two may be
// the older. In a host with no runtime, it loads libftrace.so from where its driver was installed.

#include "test/release/toolset.h"

namespace ftrace::test {
namespace {

namespace fs = std::filesystem;

const Arguments kOld = {"./libold.so", "old_entry"};
const Arguments kNew = {"./libnew.so", "new_entry"};
constexpr char kOldTree[] = "old_loaded old_entry({inside 7} old_inner) old_unloaded";
constexpr char kOldThenNewTree[] =
    "old_loaded old_entry({inside 7} old_inner) new_loaded new_entry({inside 7} new_inner) "
    "new_unloaded old_unloaded";
constexpr char kNewThenOldTree[] =
    "new_loaded new_entry({inside 7} new_inner) old_loaded old_entry({inside 7} old_inner) "
    "old_unloaded new_unloaded";

class SharedLibraries : public BesideRelease {
 protected:
  void build_plugin(const Toolset& tools, const std::string& prefix, const Launch& launch = {}) {
    compile(tools,
            {"-shared", "-fPIC", "-DPREFIX=" + prefix, fixture("plugin.c"), "-o",
             "lib" + prefix + ".so"},
            launch);
  }

  void build_api_library(const Toolset& tools) {
    compile(tools, {"-shared", "-fPIC", fixture("api.c"), "-o", "libapi.so"});
  }

  void build_plain_host() { succeed({"gcc", fixture("host.c"), "-o", "host"}); }

  // A copy of the release, for upgrade() to replace.
  Toolset install_release() {
    fs::copy(old_.prefix, path("prefix"), fs::copy_options::recursive);
    return {path("prefix")};
  }

  void upgrade() {
    fs::remove_all(path("prefix"));
    fs::create_directory_symlink(new_.prefix, path("prefix"));
  }

  void expect_traced(const Arguments& arguments, const std::string& tree) {
    const Arguments command = Arguments{"./host"} + arguments;
    EXPECT_EQ(succeed(command).err, "");
    const CallLog log(succeed(command, {.environment = {"FTRACE=--ftrace"}}).err);
    EXPECT_EQ(log.tree() + log.other_text(), tree);
    succeed(command, {.environment = {"FTRACE=--ftrace-record=recording"}});
    EXPECT_EQ(read_with(new_, "recording").tree(), tree);
  }

  void expect_api_to_work() {
    EXPECT_EQ(succeed({"./host", "./libapi.so", "use_api"}).out,
              "1 0 add 20\n1 1 twice 20\n2 1 twice 40\n2 0 add 42\n");
    EXPECT_EQ(read_with(new_, "snapshot").tree(), "add({adding -3 4 \"text\"} twice)");
  }

  // The library is linked with the program, and then opened by it.
  void expect_to_mix(const Toolset& of_library, const Toolset& of_program) {
    build_plugin(of_library, "old");
    compile(of_program, {fixture("host.c"), "-Wl,--no-as-needed", "./libold.so", "-o", "host"});
    expect_traced(kOld, "old_loaded main(old_entry({inside 7} old_inner)) old_unloaded");
    compile(of_program, {fixture("host.c"), "-o", "host"});
    expect_traced(kOld, std::string("main(") + kOldTree + ")");
    build_plugin(of_library, "old", {.environment = {"FTRACE_CC=clang"}});
    expect_traced(kOld, std::string("main(") + kOldTree + ")");
    build_api_library(of_library);
    expect_api_to_work();
  }
};

TEST_P(SharedLibraries, ThatAreOldAreTracedInANewProgram) { expect_to_mix(old_, new_); }

TEST_P(SharedLibraries, ThatAreNewAreTracedInAnOldProgram) { expect_to_mix(new_, old_); }

TEST_P(SharedLibraries, ThatAreOldLoadTodaysRuntimeIntoAPlainHost) {
  const Toolset installed = install_release();
  build_plugin(installed, "old");
  build_api_library(installed);
  upgrade();
  build_plain_host();
  expect_traced(kOld, kOldTree);
  expect_api_to_work();
}

// The library that comes first brings its own release's runtime, and the other finds that.
TEST_P(SharedLibraries, OfBothAgesShareOneRuntimeInAPlainHost) {
  build_plugin(old_, "old");
  build_plugin(new_, "new");
  build_plain_host();
  expect_traced(kOld + kNew, kOldThenNewTree);
  expect_traced(kNew + kOld, kNewThenOldTree);
}

BESIDE_EACH_RELEASE(SharedLibraries);

}  // namespace
}  // namespace ftrace::test
