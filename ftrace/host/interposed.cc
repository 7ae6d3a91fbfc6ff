#include "ftrace/host/interposed.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/calls/callers.h"
#include "ftrace/control/locked_memory.h"
#include "ftrace/control/signals.h"
#include "ftrace/control/system_calls.h"
#include "ftrace/host/attached.h"
#include "ftrace/host/glibc.h"
#include "ftrace/outputs/spared_descriptors.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/own_signal_stack.h"
#include "ftrace/session/plan_hooks.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread_life.h"
#include "ftrace/values/program_memory.h"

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
  kInnerSigaction,  // The name by which a static glibc calls it.
  kSignal,
  kSysvSignal,
  kSigset,
  kSigignore,
  kSiginterrupt,
  kSigaltstack,
  kClose,
  kCloseRange,
  kCloseFrom,
  kLockAll,
  kMakeContext,
  kSetLimit,
  kProcessLimit,
  kPrctl,
  kSyscall,
};

#define FTRACE_INTERPOSED_KIND(name, kind) Kind::kind,
constexpr Kind kKinds[] = {FTRACE_INTERPOSED(FTRACE_INTERPOSED_KIND)
                               FTRACE_REBOUND(FTRACE_INTERPOSED_KIND)};
#define FTRACE_INTERPOSED_NAME(name, kind) #name,
constexpr char kNames[][16] = {FTRACE_INTERPOSED(FTRACE_INTERPOSED_NAME)
                                   FTRACE_REBOUND(FTRACE_INTERPOSED_NAME)};

template <typename Function>
Function* real(Kind kind) {
  return reinterpret_cast<Function*>(
      real_function(std::find(kKinds, kKinds + kInterposed, kind) - kKinds));
}

using Handler = void (*)(int);

int guarded_sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  const signals::InterposedChange change;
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

// abort() restores the default just before it ends the process, and the trace has been finished by
// then.
int guarded_inner_sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  if (signal == SIGABRT &&
      is_called_from(host.abort, signals::kAbortBytes, address_of(__builtin_frame_address(0))))
    return real<decltype(guarded_sigaction)>(Kind::kSigaction)(signal, action, old);
  return guarded_sigaction(signal, action, old);
}

int guarded_sigignore(int signal) {
  const int result = real<int(int)>(Kind::kSigignore)(signal);
  signals::changed(signal);
  return result;
}

// The libc notes the choice for signal(), but it has changed the flags of our handler.
int guarded_siginterrupt(int signal, int interrupts) {
  struct sigaction action;
  if (real<int(int, int)>(Kind::kSiginterrupt)(signal, interrupts) != 0 ||
      guarded_sigaction(signal, nullptr, &action) != 0) {
    return -1;
  }
  action.sa_flags = (action.sa_flags & ~SA_RESTART) | (interrupts != 0 ? 0 : SA_RESTART);
  return guarded_sigaction(signal, &action, nullptr);
}

template <Kind kKind>
Handler guarded_signal(int signal, Handler handler) {
  const signals::InterposedChange change;
  const Handler old = real<Handler(int, Handler)>(kKind)(signal, handler);
  sys::SignalAction seen = {address_of(old), 0, 0, 0};
  signals::as_program_sees(signal, seen);
  signals::changed(signal);
  return reinterpret_cast<Handler>(seen.handler);
}

int guarded_sigaltstack(const stack_t* stack, stack_t* old) {
  const int result = real<decltype(guarded_sigaltstack)>(Kind::kSigaltstack)(stack, old);
  if (result == 0) after_sigaltstack(stack != nullptr, old);
  return result;
}

template <typename Exec>
int around_exec(Exec exec) {
  announce_exec();
  process_may_exec();
  signals::before_exec();
  const int result = exec();
  signals::after_failed_exec();
  exec_has_failed();
  return result;
}

// No function of the exec family takes more than these arguments, but for those with lists.
int exec_through(size_t index, long a, long b, long c, long d, long e) {
  const auto exec = reinterpret_cast<int (*)(long, long, long, long, long)>(real_function(index));
  return around_exec([&] {
    return exec_caller != nullptr ? exec_caller(index, a, b, c, d, e) : exec(a, b, c, d, e);
  });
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

// The arguments that follow those in registers. A structure of this size is passed where they are.
struct LaterWords {
  const void* words[32];
};

// `argv` has `count` words, of which the last is null.
[[gnu::noinline]] int exec_as_list(Kind kind, const char* path, const char** argv, size_t count,
                                   char** environment) {
  struct {
    const void* first[5];
    LaterWords later;
  } list = {};
  store(store_text(reinterpret_cast<char*>(&list),
                   {reinterpret_cast<char*>(argv), count * sizeof *argv}),
        environment);
  return around_exec([&] {
    const void* const* word = list.first;
    return real<int(const char*, ...)>(kind)(path, word[0], word[1], word[2], word[3], word[4],
                                             list.later);
  });
}

// A list of any length cannot be passed on, so a long one becomes a vector, as it would in the
// libc.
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
  if (count < sizeof(LaterWords) / sizeof first)
    return exec_as_list(kKind, path, argv, count, environment);
  constexpr size_t kIndex = index_of(kKind == Kind::kExeclp ? "execvpe" : "execve");
  return exec_through(kIndex, sys::word(path), sys::word(argv), sys::word(environment), 0, 0);
}

constexpr size_t kExecveat = index_of("execveat");

bool is_exec(int number) {
  return number == SYS_execve || (number == SYS_execveat && real_function(kExecveat) != nullptr);
}

long guarded_exec_syscall(long number, long a, long b, long c, long d, long e) {
  constexpr size_t kExecve = index_of("execve");
  return exec_through(number == SYS_execve ? kExecve : kExecveat, a, b, c, d, e);
}

int as_libc_result(long result) {
  if (result < 0) errno = static_cast<int>(-result);
  return result < 0 ? -1 : 0;
}

// For a system call of the program's that we make in its place, and so passes no sled.
template <typename Make>
long traced(syscalls::SystemCall call, Make make) {
  before_system_call(call, address_of(&call));
  call.result = make();
  after_system_call(call, address_of(&call));
  return call.result;
}

long traced_close_range(unsigned first, unsigned last, unsigned flags) {
  return traced({__NR_close_range, {first, last, flags}, 0},
                [=] { return spared::close_range(first, last, flags); });
}

int guarded_close_range(unsigned first, unsigned last, int flags) {
  return as_libc_result(traced_close_range(first, last, flags));
}

int spare(int fd) {
  return static_cast<int>(traced({__NR_close, {fd}, 0}, [] { return 0; }));
}

void guarded_closefrom(int first) {
  if (traced_close_range(std::max(first, 0), UINT32_MAX, 0) != 0)
    real<decltype(guarded_closefrom)>(Kind::kCloseFrom)(first);
}

int guarded_mlockall(int flags) {
  return as_libc_result(
      traced({SYS_mlockall, {flags}, 0}, [=] { return lock_programs_memory(flags); }));
}

int guarded_prctl(int option, long b, long c, long d, long e) {
  before_filter(SYS_prctl, option, b, c);
  const sys::FilterChange change(SYS_prctl, option, b, c);
  return static_cast<int>(change.finish(real<int(int, ...)>(Kind::kPrctl)(option, b, c, d, e)));
}

long guarded_syscall(long number, long a, long b, long c, long d, long e) {
  if (static_cast<int>(number) == SYS_rt_sigaction) signals::before_sigaction_call(a, b);
  before_filter(static_cast<int>(number), a, b, c);
  const sys::FilterChange change(static_cast<int>(number), a, b, c);
  return change.finish(real<long(long, ...)>(Kind::kSyscall)(number, a, b, c, d, e, 0L));
}

// Programs that must run on an older glibc close their descriptors this way.
long guarded_other_syscall(long number, long a, long b, long c) {
  if (number == SYS_close_range) return guarded_close_range(a, b, static_cast<int>(c));
  if (number == SYS_mlockall) return guarded_mlockall(static_cast<int>(a));
  if (spared::is_spared(static_cast<int>(a))) return spare(static_cast<int>(a));
  return real<long(long, ...)>(Kind::kSyscall)(number, a);
}

[[gnu::noinline]] void find_context_start() {
  uintptr_t stack[16];
  ucontext_t context = {};
  context.uc_stack = {stack, 0, sizeof stack};
  real<void(ucontext_t*, void (*)(), int, ...)>(Kind::kMakeContext)(
      &context, [] {}, 0);
  host.context_start = load<uintptr_t>(arch::stack_pointer_of(context));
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

// `first` and `second` are the function's arguments. Returns what to run in its place.
extern "C" void* ftrace_interpose(uint32_t index, uintptr_t first, uintptr_t second) {
  const int argument = static_cast<int>(first);
  if (index >= kInterposed) return take_detour(detours[index - kInterposed], argument);
  const bool is_syscall = kKinds[index] == Kind::kSyscall;
  if (kKinds[index] == Kind::kSetLimit) OutputFile::limit_changes(argument);
  if (kKinds[index] == Kind::kProcessLimit) OutputFile::limit_changes(static_cast<int>(second));
  if (is_syscall && (argument == __NR_setrlimit || argument == __NR_prlimit64))
    OutputFile::limit_changes(RLIMIT_FSIZE);
  // A seccomp filter also applies to traces that begin later, so it is noted even with no session.
  if (kKinds[index] == Kind::kPrctl && argument == PR_SET_SECCOMP)
    return reinterpret_cast<void*>(guarded_prctl);
  if (is_syscall && (argument == __NR_seccomp || argument == SYS_prctl))
    return reinterpret_cast<void*>(guarded_syscall);
  if (is_syscall && plan_hooks != nullptr) {
    if (argument == SYS_rt_sigaction) return reinterpret_cast<void*>(guarded_syscall);
    if (argument == SYS_clone) plan_hooks->resting.before_clone(second);
  }
  if (is_syscall && argument == __NR_userfaultfd) values::ProgramMemory::has_userfaultfd = true;
  // A trace that has ended may have left the thread our signal stack.
  const bool may_have_stack = kKinds[index] == Kind::kSigaltstack && this_thread != &no_thread;
  const bool is_exec_syscall = is_syscall && is_exec(argument);
  const bool is_followed =
      exec_caller != nullptr && (kKinds[index] == Kind::kExec || is_exec_syscall);
  if (!Registry::has_sessions() && !may_have_stack && !is_followed) return real_function(index);
  if (is_exec_syscall) return reinterpret_cast<void*>(guarded_exec_syscall);
  switch (kKinds[index]) {
    case Kind::kExit:
      process_exits(argument);
      break;
    case Kind::kQuickExit:
      quick_exit_begins(argument);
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
    case Kind::kSetLimit:
    case Kind::kProcessLimit:
      break;
    case Kind::kSigaction:
      return reinterpret_cast<void*>(guarded_sigaction);
    case Kind::kInnerSigaction:
      return reinterpret_cast<void*>(guarded_inner_sigaction);
    case Kind::kSigset:
      return reinterpret_cast<void*>(guarded_signal<Kind::kSigset>);
    case Kind::kSigignore:
      return reinterpret_cast<void*>(guarded_sigignore);
    case Kind::kSiginterrupt:
      return reinterpret_cast<void*>(guarded_siginterrupt);
    case Kind::kSignal:
      return reinterpret_cast<void*>(guarded_signal<Kind::kSignal>);
    case Kind::kSysvSignal:
      return reinterpret_cast<void*>(guarded_signal<Kind::kSysvSignal>);
    case Kind::kSigaltstack:
      return reinterpret_cast<void*>(guarded_sigaltstack);
    case Kind::kClose:
      if (spared::is_spared(argument)) return reinterpret_cast<void*>(spare);
      break;
    case Kind::kCloseRange:
      return reinterpret_cast<void*>(guarded_close_range);
    case Kind::kCloseFrom:
      return reinterpret_cast<void*>(guarded_closefrom);
    case Kind::kLockAll:
      return reinterpret_cast<void*>(guarded_mlockall);
    case Kind::kMakeContext:
      if (host.context_start == 0) find_context_start();
      fiber_begins(reinterpret_cast<const ucontext_t*>(first)->uc_stack);
      break;
    case Kind::kSyscall:
      if (argument == SYS_close || argument == SYS_close_range || argument == SYS_mlockall)
        return reinterpret_cast<void*>(guarded_other_syscall);
      break;
    case Kind::kPrctl:
      break;
  }
  return real_function(index);
}

}  // namespace ftrace::glibc
