#include "ftrace/session/endings.h"

#include <atomic>

#include "ftrace/session/budgeting.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/dispatch.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread_life.h"

namespace ftrace {
namespace {

using How = recording::Ending;

std::atomic<uint32_t> ended_process;  // A forked child inherits this, so it is a process's id.
constinit UnforkedValue<int> execs_under_way;

void end_sessions(const Ending& ending) {
  const Sessions sessions(Sessions::kClosingToo);
  if (ending.is_final || sessions.find([](Session& each) { return each.options().budget != 0; })) {
    Controller controller;
    for (const SessionRef& session : sessions) settle_budget(controller, *session);
    if (ending.is_final) {
      controller.process_is_ending();
      for (const SessionRef& session : sessions) controller.warn_of_nothing_found(*session, true);
    }
  }
  // A reader that has stalled must not keep the other traces from their files.
  for (const bool may_wait : {false, true}) {
    for (const SessionRef& session : sessions) {
      const bool has_reader = session->stream() != nullptr || session->origin() == Origin::kAttach;
      if (has_reader == may_wait) session->end(ending);
    }
  }
}

void end_process(Ending ending) {
  if (!Registry::has_sessions()) return;
  if (ending.stack_pointer == 0) ending.stack_pointer = address_of(__builtin_frame_address(0));
  if (Registry::is_borrowed_memory()) {
    CriticalSection::run([&] {
      for (const SessionRef& session : Sessions()) session->end_vfork_child(ending);
    });
    return;
  }
  if (ending.is_final) ended_process = sys::pid();
  if (ending.how == How::kExec) {
    CriticalSection::run([] {
      for (const SessionRef& session : Sessions()) session->before_exec();
    });
  }
  if (Registry::has_forked()) {
    // A forked child that has run nothing traced has nothing to say, unless a signal ends it.
    if (ending.how != How::kSignal && this_thread->guard.deferred().empty()) return;
    adopt_calling_thread();
  }
  abandon_interrupted_event();
  run_session_work([&] { end_sessions(ending); });
}

}  // namespace

void process_exits(int status) { end_process({How::kExit, status & 0xff}); }

void process_dies(int signal, bool is_own_doing, uintptr_t interrupted_at) {
  if (!Registry::is_borrowed_memory()) OutputFile::stop_waiting_for_readers();
  end_process({.how = How::kSignal,
               .status = signal,
               .is_crash = true,
               .is_own_doing = is_own_doing,
               .stack_pointer = interrupted_at});
}

void sanitizer_stops_process() {
  end_process({.how = How::kExit,
               .status = recording::kUnknownStatus,
               .is_crash = true,
               .is_own_doing = true});
}

void process_may_exec() {
  if (!Registry::is_borrowed_memory()) execs_under_way.get()++;
  end_process({.how = How::kExec, .is_final = false});
}

void exec_has_failed() {
  if (!Registry::is_borrowed_memory()) execs_under_way.count_down();
  end_process({.how = How::kUnknown, .is_final = false});
}

bool has_process_ended() { return ended_process == sys::pid(); }
bool is_exec_under_way() { return execs_under_way.get() > 0; }

void process_may_abort() {
  end_process({.how = How::kSignal,
               .status = SIGABRT,
               .is_final = false,
               .is_crash = true,
               .is_own_doing = true});
}

}  // namespace ftrace
