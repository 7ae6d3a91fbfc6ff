#include "ftrace/host/attached.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <atomic>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/attach.h"
#include "ftrace/format/seccomp_filter.h"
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

// libseccomp tries the call with no filter, to see what the kernel can do.
const char* lethal_call_of(uintptr_t address) {
  if (!sys::is_readable(address) || !sys::is_readable(address + sizeof(sock_fprog) - 1))
    return nullptr;
  const auto program = load<sock_fprog>(address);
  const std::span<const sock_filter> filter(program.filter, program.len);
  for (const sock_filter& step : filter) {
    const bool begins_page =
        &step == filter.data() || address_of(&step) % arch::kPageBytes < sizeof step;
    if (begins_page && !sys::is_readable(address_of(&step))) return nullptr;
  }
  // A runtime that has been attached may have to load a plan.
  return filter.empty() ? nullptr : first_lethal_call(filter, !host.is_unlisted);
}

void end_attached_sessions(const char* lethal_call) {
  std::atomic_ref sandbox(ftrace_control_block.sandbox);
  for (const SessionRef& session : Sessions()) {
    if (session->origin() != Origin::kAttach) continue;
    sandbox = Sandbox::kClosing;
    Notice(&session->console())
        << "the trace of process " << sys::pid()
        << " ends here: it is installing a seccomp filter that may kill it for " << lethal_call;
    close_session(*session);
  }
  if (sandbox == Sandbox::kClosing) sandbox = Sandbox::kClosed;
}

}  // namespace

void before_filter(long number, long a, long b, long c) {
  const auto operation = static_cast<uint32_t>(a);
  const bool is_prctl = number == SYS_prctl;
  if (is_prctl ? operation != PR_SET_SECCOMP : operation > SECCOMP_SET_MODE_FILTER) return;
  if (!Registry::has_sessions() || Registry::is_borrowed_memory()) return;
  const bool is_strict =
      is_prctl ? b == SECCOMP_MODE_STRICT : operation == SECCOMP_SET_MODE_STRICT && b == 0;
  run_session_work([&] {
    if (!Sessions().find([](Session& each) { return each.origin() == Origin::kAttach; })) return;
    if (const char* call = is_strict ? "mmap" : lethal_call_of(c)) end_attached_sessions(call);
  });
}

void connect_attach() {
  ftrace_control_block.call_and_return = address_of(ftrace_call_and_return);
  ftrace_control_block.wait_and_return = address_of(ftrace_wait_and_return);
  host.announce_exec = announce_exec;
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
