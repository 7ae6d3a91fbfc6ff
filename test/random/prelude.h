// The fixed part of every random program: PROGRAM SEED ACCOUNT [unruly | reconfigures]. The seed
// decides which branches are taken. It prints a checksum of every argument and result, and how
// often its timer ticked.
#pragma once

#include <string.h>
#include <sys/time.h>

#include "test/random/prelude/disturbances.h"

// The timer's handler may interrupt any code, the tracer included. It always makes these three
// calls.
static uint32_t tick_leaves;
TRACED void tick_leaf() { __atomic_fetch_add(&tick_leaves, 1, __ATOMIC_RELAXED); }

TRACED void tick_handler(int) {
  tick_leaf();
  tick_leaf();
  if (tick_leaves % 6 == 0) fork_and_wait();
  keep(&tick_leaves);
}

INLINED void handle(int signal, void (*handler)(int), int flags) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = flags | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

INLINED void set_timer(int microseconds) {
  const itimerval timer = {{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

TRACED int main(int argc, char** argv) {
  begin_walk(walks[0]);
  walk->is_main = walk->may_throw = true;
  walk->random = strtoull(argv[1], nullptr, 10);
  walk->fuel = 6000;
  note(kMain, 0);
  account_path = argv[2];
  unlink(account_path);
  has_plugin = access("plugin.so", R_OK) == 0;
  is_unruly = argc > 3 && strcmp(argv[3], "unruly") == 0;
  has_fibers = argc <= 3 || strcmp(argv[3], "fiberless") != 0;
  reconfigures = argc > 3 && strcmp(argv[3], "reconfigures") == 0;
  switches_by_hand = one_in(2);
  for (Fiber& fiber : fibers) fiber.owner = walk;
  handle(SIGUSR1, on_signal_0, SA_NODEFER);
  handle(SIGUSR2, on_signal_0, SA_NODEFER | SA_ONSTACK);
  handle(SIGALRM, tick_handler, one_in(2) ? SA_ONSTACK : 0);
  handle(SIGVTALRM, tick_exit, one_in(2) ? SA_ONSTACK : 0);
  for (int i = 0; i < 3; i++) run_doomed_thread();
  reconfigure();
  if (one_in(2) || is_unruly) set_timer(60 + below(100));
  const Place at = {nullptr, 1, 0, 0, 8, false, true};
  while (walk->fuel > 0) {
    mix(any_function()(at, 7, 8));
    if (one_in(4)) switch_from(at);
  }

  set_timer(0);
  if (walk->header.cut == Cut::kBeginsByFork) {
    write_account(*walk, notes_before_fork);
    _exit(0);
  }
  for (int i = 1; i < thread_count; i++) join(walks[i]);
  for (int i = 0; i < thread_count; i++) write_account(walks[i], 0);
  printf("%llx %u\n", static_cast<unsigned long long>(walk->checksum), tick_leaves / 2);
}
