// Compiled into a program with -include, this lets a test stop it before its constructors and kill
// it after its destructors. The test asks for each by making a file in the program's directory.
#pragma once

#include <errno.h>
#include <ftrace.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static pid_t hooks_doomed_process;

// The files are removed, so that they reach no other program.
FTRACE_NEVER static void hooks_begin(void) {
  const int saved_errno = errno;
  if (unlink("die-at-exit") == 0) hooks_doomed_process = getpid();
  if (unlink("stop-at-start") == 0) raise(SIGSTOP);
  errno = saved_errno;
}

FTRACE_NEVER static void hooks_end(void) {
  if (hooks_doomed_process == 0 || hooks_doomed_process != getpid()) return;
  fflush(stdout);
  raise(SIGHUP);
}

// These sections sort before those of any priority that a program may use.
__attribute__((section(".init_array.00000"), used)) static void (*hooks_first)(void) = hooks_begin;
__attribute__((section(".fini_array.00000"), used)) static void (*hooks_last)(void) = hooks_end;
