#include "test/toolchains/toolchains.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "test/hazards/builds.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

std::string prefix() {
  const char* folder = std::getenv("TOOLCHAINS");
  return folder != nullptr ? folder : source_path("o/toolchains");
}

Arguments compilers(const std::string& c, const std::string& cxx, const std::string& options = "") {
  return {"FTRACE_CC=" + c + " " + options, "FTRACE_CXX=" + cxx + " " + options};
}

// The tests that this suite shares with `driver` get the current mold too.
class CurrentMold : public testing::Environment {
  void SetUp() override {
    std::filesystem::create_symlink(fetched("mold"), folder_.path("mold"));
    std::filesystem::create_symlink(fetched("mold"), folder_.path("ld.mold"));
    setenv("PATH", (folder_.path("") + ":" + std::getenv("PATH")).c_str(), 1);
  }

  Workspace folder_;
};

const auto* const kCurrentMold = testing::AddGlobalTestEnvironment(new CurrentMold);

}  // namespace

std::string fetched(const std::string& program) { return prefix() + "/bin/" + program; }

std::string current_gcc(const std::string& name) {
  return fetched("x86_64-conda-linux-gnu-" + name);
}

std::string on_old_glibc() {
  const std::string libraries = prefix() + "/x86_64-conda-linux-gnu/sysroot/lib64";
  return "-Wl,--disable-new-dtags,-dynamic-linker," + libraries + "/ld-linux-x86-64.so.2,-rpath," +
         libraries + ",-rpath," + prefix() + "/lib";
}

std::vector<Build> builds() {
  const std::string gcc = current_gcc("gcc");
  const std::string gxx = current_gcc("g++");
  const Arguments mold =
      compilers("gcc", "g++", "-fuse-ld=mold -ffunction-sections -Wl,--gc-sections");
  const Arguments musl =
      compilers(kMuslGcc, "clang++-19 --config=" + prefix() + "/musl-c++/clang.cfg");
  return {
      {"clang_19", kClang, {}, compilers("clang-19", "clang++-19")},
      // It is linked against glibc 2.28, and runs on the system's.
      {"current_gcc",
       kNoPie,
       {"-fno-pie", "-no-pie", "-fcf-protection", "-Wl,--no-as-needed", "-ldl"},
       compilers(gcc, gxx, "-Wl,-rpath," + prefix() + "/lib")},
      {"old_glibc",
       kPie,
       {"-fPIE", "-pie", "-Wl,--no-as-needed", "-ldl"},
       compilers(gcc, gxx, on_old_glibc())},
      {"old_glibc_static", kStatic, {"-static"}, compilers(gcc, gxx)},
      {"mold", kPie, {}, mold, {}, true},
      {"mold_static", kStatic, {"-static"}, mold, {}, true},
      {"musl", kPie, {}, musl, {}, false, kMusl},
      {"musl_static", kStatic, {"-static"}, musl, {}, false, kMusl},
  };
}

}  // namespace ftrace::test
