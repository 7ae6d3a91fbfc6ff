// In the tarball this static program is both bin/ftrace and lib/ftrace/ftrace. It starts the real
// one on the system's glibc if that is new enough, and otherwise on the one in lib/ftrace/glibc/.
// The system's is preferred because it gets updates, and suits the system's LD_PRELOAD and name
// services.

#include <features.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "tool/system/files.h"
#include "tool/system/places.h"
#include "tool/system/programs.h"

namespace ftrace::tarball {
namespace {

constexpr char kSystemLoader[] = "/lib64/ld-linux-x86-64.so.2";

// Since glibc 2.33 the loader holds the text that it prints for --version. Reading that is much
// quicker than running it. The carried glibc is the one that this file was compiled with.
bool system_glibc_is_new_enough() {
  constexpr std::string_view kBeforeMinor = " release version 2.";
  if (access(kSystemLoader, R_OK) != 0) return false;
  const std::string loader = system::read_file(kSystemLoader);
  const size_t at = loader.find(kBeforeMinor);
  return at != std::string::npos &&
         std::strtol(loader.c_str() + at + kBeforeMinor.size(), nullptr, 10) >= __GLIBC_MINOR__;
}

void start(int argc, char** argv) {
  const std::filesystem::path folder = system::tool_folder();
  const bool is_whole_tool = system::own_path().parent_path() == folder;
  const std::string program = folder / (is_whole_tool ? "ftrace-tool" : "ftrace-launcher");
  const std::string loader = folder / "glibc/ld-linux-x86-64.so.2";
  const bool uses_system = system_glibc_is_new_enough();
  // An option, unlike LD_LIBRARY_PATH, does not reach the programs that the tool runs. The loader
  // splits it at ':' and ';' before it puts the program's folder in.
  std::vector<const char*> words = {"ftrace"};
  if (!uses_system) words.insert(words.end(), {"--library-path", "$ORIGIN/glibc", program.c_str()});
  if (argc > 0) words.insert(words.end(), argv + 1, argv + argc);
  words.push_back(nullptr);
  const char* path = (uses_system ? program : loader).c_str();
  execv(path, const_cast<char**>(words.data()));
  std::fprintf(stderr, "ftrace: cannot run %s: %s\n", path, std::strerror(errno));
}

}  // namespace
}  // namespace ftrace::tarball

int main(int argc, char** argv) {
  try {
    ftrace::tarball::start(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ftrace: %s\n", error.what());
  }
  return 1;
}
