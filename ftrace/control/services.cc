#include "ftrace/control/services.h"

#include <fcntl.h>

#include "ftrace/base/host.h"
#include "ftrace/control/flags.h"
#include "ftrace/control/markers.h"
#include "ftrace/control/request.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/thread_life.h"

namespace ftrace {
namespace {

bool is_forbidden;
// A thread holds this while it replaces the program's own session, or makes the first.
Lock own_session_lock;

void flush_consoles() {
  for (const SessionRef& session : Sessions()) session->console().flush();
}

void add_module(ModuleLink* link) {
  Controller::link_module(*link);
  if (!Registry::has_sessions()) return;
  run_session_work([] {
    Controller().update();
    flush_consoles();
  });
  if (host.library_added != nullptr) host.library_added();
}

void remove_module(ModuleLink* link) {
  Controller::unlink_module(*link);
  // Whoever may be patching it must be done before it is unmapped.
  if (Registry::has_sessions()) CriticalSection::run([] { Controller(); });
}

// Runs `work`, which may describe a failure, and gives the API's result.
template <typename Work>
int serve(const char* function, Work work) {
  bool failed = false;
  run_session_work([&] {
    Message error;
    work(error);
    flush_consoles();
    failed = !error.empty();
    if (failed) Notice() << function << ": " << error.view();
  });
  return failed ? -1 : 0;
}

// Whether ftrace_start() and ftrace_stop() steer it. An attached one is left alone, unless it was
// started paused so that the program could start it.
bool is_steered(Session& session) {
  return session.origin() != Origin::kAttach || session.options().paused;
}

SessionRef open_own_session(std::string_view text, Session* replaced, Text& error) {
  const Scratch<char> buffer(text.size() + 1);
  if (!buffer) {
    error << kNoMemoryToTrace;
    return {};
  }
  const Request request = {Origin::kProgram, split_flags(text, buffer.begin())};
  SessionRef session = parse_request(request, error);
  if (!session || !start_session(*session, request, error, replaced)) return {};
  return session;
}

int configure(const char* flags) {
  if (is_forbidden) return -1;
  return serve("ftrace_configure", [&](Text& error) {
    const Lock::Held held(own_session_lock);
    const SessionRef own = Sessions().own();
    if (own && own->origin() != Origin::kProgram) {
      error << "the flags that this program was given stand";
    } else {
      open_own_session(flags != nullptr ? flags : "", own ? &*own : nullptr, error);
    }
  });
}

int start() {
  if (is_forbidden) return -1;
  const int result = serve("ftrace_start", [](Text& error) {
    if (!Sessions().find(is_steered)) {
      const Lock::Held held(own_session_lock);
      if (!Sessions().find(is_steered)) open_own_session("", nullptr, error);
    }
    Controller::set_handler_stopped(false);
    for (const SessionRef& session : Sessions()) {
      const long failure = is_steered(*session) ? Controller().turn_on(*session) : 0;
      if (failure != 0 && error.empty()) describe_patch_failure(failure, error);
    }
  });
  if (result == 0 && host.library_added != nullptr) host.library_added();
  adopt_calling_thread();
  return result;
}

int stop() {
  if (!Registry::has_sessions()) return 0;
  run_session_work([] {
    Controller::set_handler_stopped(true);
    const Sessions sessions;
    for (const SessionRef& session : sessions) {
      if (!is_steered(*session)) continue;
      Controller().turn_off(*session);
      session->flush();
    }
    if (!sessions.own() && Controller::has_handler()) Controller().update();
  });
  return 0;
}

bool is_written_by_a_trace(const char* path, const Sessions& sessions, const Session& other_than) {
  const int fd = sys::open(path, O_PATH);
  if (fd < 0) return false;
  const SessionRef writer =
      sessions.find([&](Session& each) { return &each != &other_than && each.writes_to(fd); });
  sys::close(fd);
  return static_cast<bool>(writer);
}

int snapshot(const char* path) {
  return serve("ftrace_snapshot", [&](Text& error) {
    const auto records = [](Session& session) { return !session.options().record_path.empty(); };
    const Sessions sessions;
    SessionRef session = sessions.own();
    if (!session || !records(*session)) session = sessions.find(records);
    if (!session) {
      error << "nothing is being recorded: that takes --ftrace-record=FILE";
    } else if (is_written_by_a_trace(path, sessions, *session)) {
      error << "cannot write " << Escaped{path} << ": another trace of this process is writing it";
    } else if (const long failure = session->take_snapshot(path)) {
      error << "cannot write " << Escaped{path != nullptr ? path : ""} << ": " << Cause{failure};
    }
  });
}

int set_handler(ftrace_handler handler, void* context) {
  return serve("ftrace_set_handler", [&](Text& /*error*/) {
    Controller().set_handler({handler, context});
  });
}

void at_exit(void* /*unused*/, int status) { process_exits(status); }

}  // namespace

constinit const Services runtime_services = {
    sizeof(Services), add_module,  remove_module, configure, start, stop,
    snapshot,         set_handler, mark,          at_exit,
};

void forbid_tracing() { is_forbidden = true; }

}  // namespace ftrace
