#include "ftrace/host/glibc.h"

#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/signals.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread_life.h"

// With no module's handle, so that they outlast every destructor.
extern "C" int ftrace_cxa_atexit(void (*function)(void*, int), void* argument,
                                 void* module) asm("__cxa_atexit");
extern "C" int __cxa_at_quick_exit(void (*function)(), void* module);
extern "C" int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(),
                                 void* module);

#pragma weak on_exit
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*function)());

namespace ftrace::glibc {
namespace {

enum class Kind : uint8_t {
  kExit,
  kQuickExit,
  kVfork,
  kExec,
  kSigaction,
  kSignal,
  kSysvSignal,
  kSigaltstack,
};

#define FTRACE_INTERPOSED_KIND(name, kind) Kind::kind,
constexpr Kind kKinds[] = {FTRACE_INTERPOSED(FTRACE_INTERPOSED_KIND)};
#define FTRACE_INTERPOSED_NAME(name, kind) #name,
constexpr char kNames[][16] = {FTRACE_INTERPOSED(FTRACE_INTERPOSED_NAME)};

template <typename Function>
Function* real(Kind kind) {
  return reinterpret_cast<Function*>(
      real_function(std::find(kKinds, kKinds + kInterposed, kind) - kKinds));
}

using Handler = void (*)(int);

int guarded_sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  const int result = real<decltype(guarded_sigaction)>(Kind::kSigaction)(signal, action, old);
  if (result != 0) return result;
  if (old != nullptr) {
    const uintptr_t handler = signals::as_program_sees(signal, address_of(old->sa_handler));
    old->sa_handler = reinterpret_cast<Handler>(handler);
    if (handler == signals::kHiddenDefault) *old = {};
  }
  if (action != nullptr) signals::changed(signal);
  return 0;
}

template <Kind kKind>
Handler guarded_signal(int signal, Handler handler) {
  const Handler old = real<Handler(int, Handler)>(kKind)(signal, handler);
  const uintptr_t seen = signals::as_program_sees(signal, address_of(old));
  signals::changed(signal);
  return seen == signals::kHiddenDefault ? SIG_DFL : reinterpret_cast<Handler>(seen);
}

int guarded_sigaltstack(const stack_t* stack, stack_t* old) {
  const int result = real<decltype(guarded_sigaltstack)>(Kind::kSigaltstack)(stack, old);
  if (result == 0) signals::after_sigaltstack(stack != nullptr, old);
  return result;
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

void watch_thread(void* thread) {
  // For later keys glibc calls the allocator. Such a thread's end is noticed late instead.
  constexpr pthread_key_t kKeysWithoutAllocation = 32;
  static pthread_key_t key;
  static bool has_key;
  if (!has_key) has_key = pthread_key_create(&key, [](void*) { thread_ends(); }) == 0;
  if (has_key && key < kKeysWithoutAllocation) pthread_setspecific(key, thread);
}

}  // namespace

const char* interposed_name(size_t index) { return kNames[index]; }

void connect() {
  host.errno_location = __errno_location;
  host.abort = address_of(abort);
  host.watch_thread = watch_thread;
  if (__sanitizer_set_death_callback != nullptr) {
    __sanitizer_set_death_callback(sanitizer_stops_process);
    on_exit([](int status, void*) { at_exit(nullptr, status); }, nullptr);
  } else {
    ftrace_cxa_atexit(at_exit, nullptr, nullptr);
  }
  __cxa_at_quick_exit([] { process_exits(exit_status); }, nullptr);
  __register_atfork(before_fork, nullptr, nullptr, nullptr);
}

// `argument` is the function's first. Returns what to run in its place.
extern "C" void* ftrace_interpose(uint32_t index, int argument) {
  if (!Registry::has_sessions()) return real_function(index);
  switch (kKinds[index]) {
    case Kind::kExit:
      process_exits(argument);
      break;
    case Kind::kQuickExit:
      exit_status = argument;
      break;
    case Kind::kVfork:
      before_vfork(address_of(__builtin_frame_address(0)));
      break;
    case Kind::kExec:
      process_may_exec();
      break;
    case Kind::kSigaction:
      return reinterpret_cast<void*>(guarded_sigaction);
    case Kind::kSignal:
      return reinterpret_cast<void*>(guarded_signal<Kind::kSignal>);
    case Kind::kSysvSignal:
      return reinterpret_cast<void*>(guarded_signal<Kind::kSysvSignal>);
    case Kind::kSigaltstack:
      return reinterpret_cast<void*>(guarded_sigaltstack);
  }
  return real_function(index);
}

}  // namespace ftrace::glibc
