#include "ftrace/session/held_streams.h"

#include "ftrace/session/controller.h"
#include "ftrace/session/registry.h"

namespace ftrace {

// A child of vfork is about to exec, which closes its copies.
void release_held_streams() {
  if (!Registry::has_sessions() || Registry::is_borrowed_memory()) return;
  run_session_work([] {
    for (const SessionRef& session : Sessions()) session->release_streams();
  });
}

}  // namespace ftrace
