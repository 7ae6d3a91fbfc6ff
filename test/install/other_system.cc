#include "test/install/other_system.h"

namespace ftrace::test {

OtherSystem::OtherSystem() {
  type("mkdir ftrace dev proc tmp; tar -C ftrace --strip-components=1 -xzf '" +
       built_path("ftrace-" FTRACE_VERSION "-linux-x86_64.tar.gz") + "'");
  write("enter", R"sh(set -e
while [ "$1" != -- ]; do mount --rbind "$1" "$2"; shift 2; done
shift
exec env -i HOME=/tmp PATH=/ftrace/bin:/bin "$(command -v unshare)" --root=. "$@"
)sh");
}

bool OtherSystem::can_be_entered() const { return run({"unshare", "-Urm", "true"}).exit_code == 0; }

void OtherSystem::share(const std::string& folder, const std::string& name) {
  std::filesystem::create_directory(path(name));
  shared_ += " '" + folder + "' " + name;
}

std::string OtherSystem::inside(const std::string& command) const {
  return "unshare -Urm sh enter " + shared_ + " -- " + command;
}

}  // namespace ftrace::test
