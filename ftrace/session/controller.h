// Adds sessions, turns them on and off, and keeps the code patched to match. A Controller object
// holds the lock for that while it lives. Only a thread that changes a trace, loads an instrumented
// library, turns on a return site or ends the process needs it. Its holder reads symbol tables and
// writes a recording's names, but it never waits for the reader of a file, so messages are only
// posted to the consoles.
#pragma once

#include <cstdint>

#include "ftrace/abi/services.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/lock.h"
#include "ftrace/session/plan_hooks.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/session.h"

namespace ftrace {

class Controller {
 public:
  // Make one only inside run_session_work().
  Controller();

  // The session must have begun, and tracing stays off in it. False if every slot is taken.
  bool add(Session& session);
  // Returns 0, or why the code cannot be patched. Then tracing stays off.
  long turn_on(Session& session);
  // The same, but it says why on the session's console, once.
  void turn_on_or_complain(Session& session);
  // The caller should flush the session afterwards.
  void turn_off(Session& session);

  // The program's own session calls the handler. If there is none, the first attached one does.
  void set_handler(UserHandler handler);
  // Follows a change in the list of modules, or in what the sessions want.
  void update();
  // From now on only the calling thread is traced.
  void process_is_ending();

  // For --ftrace-budget, which patches while the program runs on, and only if the first says so.
  bool may_repatch();
  // Makes the sleds of the budget's functions suit their gauges. Returns 0 or the error.
  long repatch(const Budget& budget);
  // There need be no return site at the address. A site that cannot be changed stays as it is.
  SiteCover set_return_site(uintptr_t address, SiteWish wish);
  // As RestingHooks describes it.
  Awaiting set_awaited(uintptr_t address, bool is_awaited);

  // Warns of globs that have matched nothing, and of a program with no sleds. Unless `is_final`,
  // it waits if the program may yet load libraries.
  void warn_of_nothing_found(Session& session, bool is_final);

  // These need no lock, and may be used from anywhere.
  static bool is_locked();
  static bool has_handler();
  static const Function* function_around(uintptr_t address);
  // After ftrace_stop(), an attached session that runs on does not call the handler.
  static void set_handler_stopped(bool is_stopped);
  static void link_module(ModuleLink& link);
  static void unlink_module(ModuleLink& link);
  // The observer runs with the lock held, whenever a session has come or gone, and in a forked
  // child.
  static void set_observer(void (*observer)());
  // Whether each signal that the program handles comes to the runtime first. The observer sets it.
  static inline bool (*sees_all_handlers)() = nullptr;
  // In a forked child, whether an attached session goes on. None does if this is null.
  static inline bool (*keeps_attached_session)(Session& session) = nullptr;

 private:
  friend void close_session(Session& session);
  friend void follow_fork();

  bool begin_closing(Session& session);
  void remove(Session& session);
  void continue_in_child();
  void read_modules(const Sessions& sessions);
  long patch(Session* starting);
  void publish(bool is_patched);

  Lock::Held held_;
};

void describe_patch_failure(long error, Text& text);

// Call these inside a CriticalSection, with no lock held.

// Ends the trace while the program goes on: restores the NOPs, and finishes and closes the outputs.
void close_session(Session& session);
// If this is a forked child, it gets its own part in the program's trace, and loses attached ones.
void follow_fork();

// Runs work that concerns the sessions or the threads, in a CriticalSection.
template <typename Work>
void run_session_work(Work work) {
  CriticalSection::run([&] {
    follow_fork();
    work();
  });
}

// One of the session's outputs has failed for good. The others go on, unless none follows calls or
// the session is an attached one.
void drop_failed_outputs(Session& session);

}  // namespace ftrace
