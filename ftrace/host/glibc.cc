#include "ftrace/host/glibc.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/calls/callers.h"
#include "ftrace/control/locked_memory.h"
#include "ftrace/control/signals.h"
#include "ftrace/outputs/spared_descriptors.h"
#include "ftrace/session/controller.h"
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
#pragma weak daemon
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*function)());

namespace ftrace::glibc {
namespace {

// Those that leave the program come first.
enum class Kind : uint8_t {
  kExit,
  kQuickExit,
  kVfork,
  kExec,
  kExecl,
  kExecle,
  kExeclp,
  kSigaction,
  kSignal,
  kSysvSignal,
  kSigaltstack,
  kClose,
  kCloseRange,
  kCloseFrom,
  kLockAll,
  kPrctl,
  kSyscall,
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
    sys::SignalAction seen = {address_of(old->sa_handler), static_cast<uint32_t>(old->sa_flags),
                              address_of(old->sa_restorer), old->sa_mask.__val[0]};
    signals::as_program_sees(signal, seen);
    old->sa_handler = reinterpret_cast<Handler>(seen.handler);
    old->sa_flags = static_cast<int>(seen.flags);
    old->sa_restorer = reinterpret_cast<void (*)()>(seen.restorer);
    old->sa_mask.__val[0] = seen.mask;
  }
  if (action != nullptr) signals::changed(signal);
  return 0;
}

template <Kind kKind>
Handler guarded_signal(int signal, Handler handler) {
  const Handler old = real<Handler(int, Handler)>(kKind)(signal, handler);
  sys::SignalAction seen = {address_of(old), 0, 0, 0};
  signals::as_program_sees(signal, seen);
  signals::changed(signal);
  return reinterpret_cast<Handler>(seen.handler);
}

int guarded_sigaltstack(const stack_t* stack, stack_t* old) {
  const int result = real<decltype(guarded_sigaltstack)>(Kind::kSigaltstack)(stack, old);
  if (result == 0) signals::after_sigaltstack(stack != nullptr, old);
  return result;
}

// No function of the exec family takes more than these arguments, but for those with lists.
int exec_through(size_t index, long a, long b, long c, long d, long e) {
  process_may_exec();
  signals::before_exec();
  const int result =
      reinterpret_cast<int (*)(long, long, long, long, long)>(real_function(index))(a, b, c, d, e);
  signals::after_failed_exec();
  exec_has_failed();
  return result;
}

template <size_t kIndex>
int guarded_exec(long a, long b, long c, long d, long e) {
  return exec_through(kIndex, a, b, c, d, e);
}

template <size_t... kIndices>
void* guarded_exec_at(size_t index, std::index_sequence<kIndices...> /*all*/) {
  void* found = nullptr;
  const auto consider = [&]<size_t kIndex>() {
    if constexpr (kKinds[kIndex] == Kind::kExec) {
      if (index == kIndex) found = reinterpret_cast<void*>(guarded_exec<kIndex>);
    }
  };
  (consider.template operator()<kIndices>(), ...);
  return found;
}

constexpr size_t index_of(std::string_view name) {
  return std::find(kNames, kNames + kInterposed, name) - kNames;
}

// A list of any length cannot be passed on, so it becomes a vector, as it would in the libc.
template <Kind kKind>
int guarded_exec_list(const char* path, const char* first, ...) {
  va_list list;
  va_start(list, first);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(list, const char*)) count++;
  char** const environment = kKind == Kind::kExecle ? va_arg(list, char**) : environ;
  va_end(list);
  auto** argv = static_cast<const char**>(__builtin_alloca(count * sizeof first));
  va_start(list, first);
  for (size_t i = 0; i < count; i++) argv[i] = i == 0 ? first : va_arg(list, const char*);
  va_end(list);
  constexpr size_t kIndex = index_of(kKind == Kind::kExeclp ? "execvpe" : "execve");
  return exec_through(kIndex, sys::word(path), sys::word(argv), sys::word(environment), 0, 0);
}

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

int as_libc_result(long result) {
  if (result < 0) errno = static_cast<int>(-result);
  return result < 0 ? -1 : 0;
}

int guarded_close_range(unsigned first, unsigned last, int flags) {
  return as_libc_result(spared::close_range(first, last, flags));
}

void guarded_closefrom(int first) {
  if (spared::close_range(std::max(first, 0), UINT32_MAX, 0) == 0) return;
  real<decltype(guarded_closefrom)>(Kind::kCloseFrom)(first);
}

int guarded_mlockall(int flags) { return as_libc_result(lock_programs_memory(flags)); }

int guarded_prctl(int option, long b, long c, long d, long e) {
  const sys::FilterChange change(SYS_prctl, option, b, c);
  return static_cast<int>(change.finish(real<int(int, ...)>(Kind::kPrctl)(option, b, c, d, e)));
}

long guarded_syscall(long number, long a, long b, long c, long d, long e) {
  const sys::FilterChange change(static_cast<int>(number), a, b, c);
  return change.finish(real<long(long, ...)>(Kind::kSyscall)(number, a, b, c, d, e, 0L));
}

int succeed() { return 0; }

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

void* take_detour(const Detour& detour, int argument) {
  const Kind kind = kKinds[detour.index];
  if (kind == Kind::kExit || kind == Kind::kQuickExit) {
    process_exits(argument);
  } else if (kind == Kind::kVfork) {
    before_vfork(address_of(__builtin_frame_address(0)));
  } else {
    process_may_exec();
  }
  return reinterpret_cast<void*>(detour.target);
}

}  // namespace

const char* interposed_name(size_t index) { return kNames[index]; }

bool leaves_program(size_t index) { return kKinds[index] <= Kind::kExeclp; }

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
  __register_atfork(before_any_fork, after_fork_in_parent, signals::after_fork, nullptr);
}

// `argument` is the function's first. Returns what to run in its place.
extern "C" void* ftrace_interpose(uint32_t index, int argument) {
  if (index >= kInterposed) return take_detour(detours[index - kInterposed], argument);
  // A filter binds the traces that begin later, too.
  if (kKinds[index] == Kind::kPrctl && argument == PR_SET_SECCOMP)
    return reinterpret_cast<void*>(guarded_prctl);
  if (kKinds[index] == Kind::kSyscall && (argument == __NR_seccomp || argument == SYS_prctl))
    return reinterpret_cast<void*>(guarded_syscall);
  // A trace that has ended may have left the thread our signal stack.
  const bool may_have_stack = kKinds[index] == Kind::kSigaltstack && this_thread != &no_thread;
  if (!Registry::has_sessions() && !may_have_stack) return real_function(index);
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
      return guarded_exec_at(index, std::make_index_sequence<kInterposed>());
    case Kind::kExecl:
      return reinterpret_cast<void*>(guarded_exec_list<Kind::kExecl>);
    case Kind::kExecle:
      return reinterpret_cast<void*>(guarded_exec_list<Kind::kExecle>);
    case Kind::kExeclp:
      return reinterpret_cast<void*>(guarded_exec_list<Kind::kExeclp>);
    case Kind::kSigaction:
      return reinterpret_cast<void*>(guarded_sigaction);
    case Kind::kSignal:
      return reinterpret_cast<void*>(guarded_signal<Kind::kSignal>);
    case Kind::kSysvSignal:
      return reinterpret_cast<void*>(guarded_signal<Kind::kSysvSignal>);
    case Kind::kSigaltstack:
      return reinterpret_cast<void*>(guarded_sigaltstack);
    case Kind::kClose:
      if (spared::is_spared(argument)) return reinterpret_cast<void*>(succeed);
      break;
    case Kind::kCloseRange:
      return reinterpret_cast<void*>(guarded_close_range);
    case Kind::kCloseFrom:
      return reinterpret_cast<void*>(guarded_closefrom);
    case Kind::kLockAll:
      return reinterpret_cast<void*>(guarded_mlockall);
    case Kind::kPrctl:
    case Kind::kSyscall:
      break;
  }
  return real_function(index);
}

}  // namespace ftrace::glibc
