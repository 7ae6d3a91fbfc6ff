#include "ftrace/host/attached.h"

#include "ftrace/base/bytes.h"
#include "ftrace/control/attach.h"
#include "ftrace/session/controller.h"

namespace ftrace::glibc {
namespace {

// False if the tool has gone.
bool announce(Session& session, uint32_t id) {
  OutputFile& console = session.console().file();
  if (console.descriptor() < 0 || console.has_lost_its_reader()) return false;
  FixedText<16> line;
  std::string_view rest = (line << std::string_view("\0", 1) << id << "\n").view();
  return OutputFile::Writing(console).write_lines(rest) == 0;
}

bool goes_on_in_child(Session& session) {
  return session.children != Children::kDropped && announce(session, sys::pid()) &&
         session.children == Children::kFollowed;
}

}  // namespace

void connect_attach() {
  ftrace_control_block.call_and_return = address_of(ftrace_call_and_return);
  ftrace_control_block.wait_and_return = address_of(ftrace_wait_and_return);
  Controller::keeps_attached_session = goes_on_in_child;
}

void announce_exec() {
  if (!Registry::has_sessions()) return;
  CriticalSection::run([] {
    for (const SessionRef& session : Sessions()) {
      if (session->children == Children::kFollowed) announce(*session, 0);
    }
  });
}

}  // namespace ftrace::glibc
