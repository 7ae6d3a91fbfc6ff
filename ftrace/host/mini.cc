#include "ftrace/host/mini.h"

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/base/system.h"
#include "ftrace/control/locked_memory.h"
#include "ftrace/control/signals.h"
#include "ftrace/control/startup.h"
#include "ftrace/host/executable.h"
#include "ftrace/outputs/spared_descriptors.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/own_signal_stack.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread_life.h"
#include "ftrace/values/program_memory.h"

using namespace ftrace;

int ftrace_mini_start(int argc, char*** argv, char** envp, int* (*errno_location)()) {
  host.errno_location = errno_location;
  host.has_strace = host.tells_of_descriptors = true;
  const size_t flags = take_flags({*argv, static_cast<size_t>(argc)}, envp, true);
  start_executable({*argv, flags}, *argv, envp);
  program_is_loaded();
  *argv += flags;
  return argc - static_cast<int>(flags);
}

void ftrace_mini_exit(int status) { process_exits(status); }

void ftrace_mini_thread_exit() { thread_ends(); }

void ftrace_mini_before_exec() {
  process_may_exec();
  signals::before_exec();
}

void ftrace_mini_after_exec() {
  signals::after_failed_exec();
  exec_has_failed();
}

void ftrace_mini_abort_goes_on() { signals::abort_goes_on(); }

void ftrace_mini_after_fork() { signals::after_fork(); }

void ftrace_mini_make_fiber(const void* stack) {
  fiber_begins(*static_cast<const stack_t*>(stack));
}

long ftrace_mini_sigaction(int signal, const void* action, void* old_action) {
  auto* old = static_cast<sys::SignalAction*>(old_action);
  const long result = sys::sigaction(signal, static_cast<const sys::SignalAction*>(action), old);
  if (result != 0) return result;
  if (old != nullptr) signals::as_program_sees(signal, *old);
  if (action != nullptr) signals::changed(signal);
  return 0;
}

long ftrace_mini_sigaltstack(const void* stack, void* old_stack) {
  const long result = sys::call(SYS_sigaltstack, stack, old_stack);
  if (result == 0) after_sigaltstack(stack != nullptr, static_cast<stack_t*>(old_stack));
  return result;
}

bool ftrace_mini_spares(int fd) { return Registry::has_sessions() && spared::is_spared(fd); }

void ftrace_mini_replaces(int fd) {
  if (Registry::has_sessions()) spared::doubt(fd);
}

void ftrace_mini_sets_limit(int resource) { OutputFile::limit_changes(resource); }

long ftrace_mini_close_range(unsigned first, unsigned last, unsigned flags) {
  return spared::close_range(first, last, flags);
}

long ftrace_mini_mlockall(int flags) {
  return Registry::has_sessions() ? lock_programs_memory(flags) : sys::call(SYS_mlockall, flags);
}

void ftrace_mini_makes_userfaultfd() { values::ProgramMemory::has_userfaultfd = true; }

long ftrace_mini_seccomp(long number, long a, long b, long c) {
  const sys::FilterChange change(number, a, b, c);
  return change.finish(sys::call(number, a, b, c));
}
