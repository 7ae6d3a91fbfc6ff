#include "ftrace/host/glibc.h"

#include <gnu/libc-version.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/calls/callers.h"
#include "ftrace/control/signals.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread_life.h"

// Handlers are registered through these with no module's handle, so that they outlast every
// destructor.
extern "C" int ftrace_cxa_atexit(void (*function)(void*, int), void* argument,
                                 void* module) asm("__cxa_atexit");
extern "C" int __cxa_at_quick_exit(void (*function)(), void* module);
extern "C" int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(),
                                 void* module);

extern "C" void* __curbrk;

#pragma weak on_exit
#pragma weak daemon
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*function)());

namespace ftrace::glibc {
namespace {

// In daemon(), the parent exits by no function that we interpose on, and programs use that name
// for things of their own. So a fork looks for it among its callers, a few small frames up. The
// child's stack keeps that return address, and so the child never looks again.
bool has_met_daemon;
bool is_in_daemon;

void before_any_fork() {
  constexpr uintptr_t kDaemonBytes = 64;
  is_in_daemon =
      Registry::has_sessions() && !has_met_daemon && daemon != nullptr &&
      is_called_from(address_of(daemon), kDaemonBytes, address_of(__builtin_frame_address(0))) &&
      Controller::function_around(address_of(daemon)) == nullptr;
  has_met_daemon |= is_in_daemon;
  before_fork();
}

void after_fork_in_parent() {
  if (is_in_daemon) process_exits(0);
}

// exit() runs its handlers and the destructors in an order that depends on the link. Only the
// former know the status, and the trace ends after whichever comes last.
int exit_status;
int exit_steps;

void exit_step() {
  if (++exit_steps == 2) process_exits(exit_status);
}

// glibc's __cxa_atexit passes the status too, but a sanitizer's drops it. Only then do we use
// on_exit, a name that the program is free to take.
void at_exit(void* /*argument*/, int status) {
  exit_status = status;
  exit_step();
}

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"  // we are part of the implementation
#endif
[[gnu::destructor(1)]] void after_destructors() { exit_step(); }
#pragma GCC diagnostic pop

void watch_quick_exit() {
  __cxa_at_quick_exit([] { process_exits(exit_status); }, nullptr);
}

}  // namespace

void connect() {
  connect_any_libc();
  host.heap_end = &__curbrk;
  // This order is right from 2.10 to 2.99.
  host.abort_blocks_signals = std::string_view(gnu_get_libc_version()) >= "2.41";
  if (__sanitizer_set_death_callback != nullptr)
    __sanitizer_set_death_callback(sanitizer_stops_process);
  if (host.is_unlisted) {
    exit_steps = 1;  // Our destructor never runs.
    return;
  }
  watch_exit();
  watch_quick_exit();
  watch_forks();
}

void watch_exit() {
  if (__sanitizer_set_death_callback != nullptr) {
    on_exit([](int status, void*) { at_exit(nullptr, status); }, nullptr);
  } else {
    ftrace_cxa_atexit(at_exit, nullptr, nullptr);
  }
}

void watch_forks() {
  static bool is_watching;
  if (std::exchange(is_watching, true)) return;
  __register_atfork(before_any_fork, after_fork_in_parent, signals::after_fork, nullptr);
}

void quick_exit_begins(int status) {
  exit_status = status;
  if (host.is_unlisted) watch_quick_exit();
}

}  // namespace ftrace::glibc
