// The tool's own signals. None of them ends it, since it must detach from the program first.
#pragma once

#include <functional>

#include "tool/system/descriptor.h"

namespace ftrace::attach {

// Blocks the signals that would end the tool, and SIGCHLD, to be read at a safe moment.
class Signals {
 public:
  Signals();

  // Readable while a signal waits.
  int descriptor() const { return waiting_.get(); }
  // Reads the signals that wait. Returns whether one of them asks the tool to stop.
  bool take_stop_request();

 private:
  system::Descriptor waiting_;
};

// Runs `work` in a child with a session of its own, and returns its exit status. A request to stop
// is passed on to it, and so is our death: even after SIGKILL, the child is there to detach. Both
// processes return from this, or throw.
int run_sheltered(Signals& signals, const std::function<int()>& work);

}  // namespace ftrace::attach
