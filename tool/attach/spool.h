// Stands in for an output file that the tool may write and the program may not, as when root
// attaches to a daemon. The program writes in a folder of its own, and the tool moves the file.
#pragma once

#include <filesystem>
#include <string>

#include "tool/attach/relay.h"

namespace ftrace::attach {

class Spool {
 public:
  // `pattern` is the value of a flag, which may have %p in its last part.
  static bool can_take(const std::string& pattern);

  // The folder `name` lies beside the relay's FIFO, and belongs to the user of `thread`.
  Spool(const std::string& pattern, const std::string& name, const Relay& relay,
        const Task& thread);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // What to give the program in place of the pattern.
  const std::string& stand_in() const { return stand_in_; }
  // Throws if a file cannot be written, and then leaves it where it is.
  void deliver();

 private:
  bool is_expected(const std::string& name) const;

  const std::filesystem::path pattern_;
  const std::filesystem::path folder_;
  const std::string stand_in_;
  const uid_t owner_;
};

}  // namespace ftrace::attach
