#include "tool/system/places.h"

#include "tool/system/programs.h"

namespace ftrace::system {

namespace fs = std::filesystem;

fs::path tool_folder() {
  const fs::path folder = own_path().parent_path();
  return fs::exists(folder / kRuntimeLibrary) ? folder : folder.parent_path() / "lib/ftrace";
}

fs::path cache_home() {
  fs::path caches = environment("XDG_CACHE_HOME");
  if (caches.is_absolute()) return caches;
  const fs::path home = environment("HOME");
  return home.is_absolute() ? home / ".cache" : fs::path();
}

}  // namespace ftrace::system
