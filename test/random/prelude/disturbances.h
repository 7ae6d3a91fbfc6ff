// What changes the process under the tracer: a library that comes and goes, reconfiguration, and
// signal handlers that interrupt any code to fork or to end their thread.
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "test/random/prelude/threads.h"

// The last two make runs differ, so they are only on when the test asks.
static bool has_plugin;
static bool reconfigures;
static bool is_unruly;

static const char* account_path;

INLINED void call_through_plugin(Callee callee, Place at) {
  if (!has_plugin || !walk->may_throw) return;
  walk->is_busy = true;
  void* library = dlopen("./plugin.so", RTLD_NOW);
  if (library == nullptr) abort();
  auto* pass_on = reinterpret_cast<uint64_t (*)(Place, Callee)>(dlsym(library, "plugin_pass_on"));
  note(kPlugin, at.depth++);
  mix(pass_on(sealed(at), callee));
  walk->is_busy = true;
  dlclose(library);
  walk->is_busy = false;
}

// Period 2N goes to the file traceN: a log for odd N, and a recording for even N.
UNTRACED void reconfigure() {
  UNPLANNED();
  constexpr int kMostTraces = 9;
  if (!reconfigures || !walk->is_main || period == 2 * kMostTraces) return;
  period = period + 1;
  char log[] = "--ftrace-out=trace0";
  char recording[] = "--ftrace-record=trace0";
  const int number = period / 2 + 1;
  log[sizeof log - 2] = recording[sizeof recording - 2] = '0' + number;
  if (one_in(2)) ftrace_stop();
  if (ftrace_configure(number % 2 != 0 ? log : recording) != 0 || ftrace_start() != 0) abort();
  period = period + 1;
}

INLINED void write_account(Walk& own, uint32_t first_note) {
  const int account = open(account_path, O_WRONLY | O_CREAT | O_APPEND, 0600);
  own.header.notes -= first_note;
  const ssize_t bytes = own.header.notes * sizeof(Note);
  if (write(account, &own.header, sizeof own.header) != sizeof own.header ||
      write(account, own.notes + first_note, bytes) != bytes) {
    abort();
  }
  close(account);
}

static uint32_t notes_before_fork;

// The child returns from the handler into whatever that interrupted, and walks on for a while.
// With one thread and the bare system call, no lock of the libc's can be in the way.
INLINED void fork_and_wait() {
  static int forks;
  if (!is_unruly || walk != walks || walk->is_busy || unjoined_threads != 0 || forks == 8) return;
  forks++;
  const pid_t child = syscall(SYS_fork);
  if (child == 0) {
    walk->header.tid = syscall(SYS_gettid);
    walk->header.cut = Cut::kBeginsByFork;
    walk->is_main = false;
    notes_before_fork = walk->header.notes;
    if (walk->fuel > 200) walk->fuel = 200;
    return;
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) abort();
}

// pthread_exit() cannot unwind a function with a destructor from any instruction. So a thread that
// is to end by that calls only a leaf.
TRACED void tick_exit(int) {
  if (walk->first.callee == kLeaf) pthread_exit(nullptr);
  syscall(SYS_exit, 0);
}

TRACED void* on_doomed_thread(void* argument) {
  begin_walk(*static_cast<Walk*>(argument));
  Call call = walk->first;
  note(kOnDoomedThread, call.at.depth++);
  sigevent event = {};
  event.sigev_notify = 4;  // SIGEV_THREAD_ID. The id follows this field.
  event.sigev_signo = SIGVTALRM;
  (&event.sigev_notify)[1] = walk->header.tid;
  int timer = 0;
  const itimerspec delay = {{0, 0}, {0, 20'000 + below(100'000)}};
  if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) != 0) abort();
  system_call(SYS_timer_settime, timer, 0, &delay, nullptr);
  while (walk->fuel > 0) mix((call.callee == kLeaf ? kLeaf : any_function())(call.at, 1, 2));
  for (;;) system_call(SYS_pause);
}

// It throws nothing and loads nothing, so it holds no lock when it ends.
INLINED void run_doomed_thread() {
  Walk* other = is_unruly ? make_walk(one_in(2) ? kLeaf : nullptr) : nullptr;
  if (other == nullptr) return;
  other->fuel = 20'000;
  other->may_throw = false;
  other->header.cut = Cut::kEndsByExit;
  other->first.at = sealed(other->first.at);
  launch(*other, on_doomed_thread);
  join(*other);
}
