// A root folder that holds the tarball and none of this system's libraries.
#pragma once

#include <string>

#include "test/driver/terminal.h"

namespace ftrace::test {

// The terminal's folder is the root, and the tarball is in /ftrace.
class OtherSystem : public Terminal {
 public:
  OtherSystem();

  // Without user namespaces, nothing can be run inside.
  bool can_be_entered() const;

  // Shows a folder of this system at /`name`.
  void share(const std::string& folder, const std::string& name);

  // Shell text that runs `command` inside. There is no shell there, so it must be one command.
  std::string inside(const std::string& command) const;

 private:
  std::string shared_ = "/dev dev /proc proc";
};

}  // namespace ftrace::test
