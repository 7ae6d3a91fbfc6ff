#include "tool/attach/sandbox.h"

#include <fmt/core.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <cerrno>
#include <set>
#include <span>

#include "tool/attach/link_map.h"

namespace ftrace::attach {
namespace {

struct Call {
  const char* name;
  int number;
};

// Those that the runtime makes of its own accord.
// clang-format off
#define CALL(name) {#name, SYS_##name}
constexpr Call kRuntimesCalls[] = {
    CALL(mmap), CALL(mprotect), CALL(mremap), CALL(munmap), CALL(madvise), CALL(brk),
    CALL(munlock), CALL(membarrier), CALL(memfd_create), CALL(openat), CALL(close), CALL(read),
    CALL(write), CALL(pread64), CALL(pwrite64), CALL(pwritev2), CALL(lseek), CALL(fstat),
    CALL(newfstatat), CALL(readlink), CALL(getcwd), CALL(fcntl), CALL(flock), CALL(ioctl),
    CALL(ftruncate), CALL(fallocate), CALL(fchmod), CALL(fgetxattr), CALL(fsetxattr),
    CALL(renameat), CALL(unlinkat), CALL(ppoll), CALL(futex), CALL(clock_gettime),
    CALL(getrusage), CALL(getrlimit), CALL(getpid), CALL(getppid), CALL(gettid), CALL(prctl),
    CALL(tgkill), CALL(rt_tgsigqueueinfo), CALL(rt_sigaction), CALL(rt_sigprocmask),
    CALL(rt_sigpending), CALL(rt_sigtimedwait), CALL(rt_sigreturn), CALL(sigaltstack),
    CALL(restart_syscall),
};
#undef CALL
// clang-format on

bool is_lethal(uint32_t result) {
  const uint32_t action = result & SECCOMP_RET_ACTION_FULL;
  return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_ERRNO &&
         action != SECCOMP_RET_TRACE && action != SECCOMP_RET_USER_NOTIF;
}

// Empty if it cannot be told.
std::optional<bool> is_taken(const sock_filter& jump, std::optional<uint32_t> value) {
  if (!value || BPF_SRC(jump.code) != BPF_K) return std::nullopt;
  switch (BPF_OP(jump.code)) {
    case BPF_JEQ:
      return *value == jump.k;
    case BPF_JGT:
      return *value > jump.k;
    case BPF_JGE:
      return *value >= jump.k;
    default:
      return (*value & jump.k) != 0;
  }
}

std::optional<uint32_t> after(const sock_filter& step, std::optional<uint32_t> value, int call) {
  const bool is_load = step.code == (BPF_LD | BPF_W | BPF_ABS);
  if (is_load && step.k == offsetof(seccomp_data, nr)) return call;
  if (is_load && step.k == offsetof(seccomp_data, arch)) return AUDIT_ARCH_X86_64;
  if (value && step.code == (BPF_ALU | BPF_AND)) return *value & step.k;
  const int kind = BPF_CLASS(step.code);
  const bool keeps_it =
      kind == BPF_ST || kind == BPF_STX || kind == BPF_LDX || step.code == BPF_MISC;
  return keeps_it ? value : std::nullopt;
}

// Whether the filter may kill or trap this call, for some arguments. It follows both ways wherever
// the filter tests what is not known.
bool may_kill(std::span<const sock_filter> filter, int call) {
  std::set<std::pair<size_t, std::optional<uint32_t>>> open = {{0, std::nullopt}};
  // Jumps lead only forward, so no state comes up twice.
  while (!open.empty()) {
    const auto [at, value] = open.extract(open.begin()).value();
    if (at >= filter.size()) return true;
    const sock_filter& step = filter[at];
    if (BPF_CLASS(step.code) == BPF_RET) {
      if (BPF_RVAL(step.code) != BPF_K || is_lethal(step.k)) return true;
    } else if (BPF_CLASS(step.code) != BPF_JMP) {
      open.emplace(at + 1, after(step, value, call));
    } else if (BPF_OP(step.code) == BPF_JA) {
      open.emplace(at + 1 + step.k, value);
    } else {
      const std::optional<bool> taken = is_taken(step, value);
      if (taken != false) open.emplace(at + 1 + step.jt, value);
      if (taken != true) open.emplace(at + 1 + step.jf, value);
    }
  }
  return false;
}

}  // namespace

void check_sandbox(const SeizedThread& thread) {
  const Task& task = thread.task();
  const uint64_t mode = task.status_number("Seccomp");
  if (mode == SECCOMP_MODE_DISABLED) return;
  if (mode == SECCOMP_MODE_STRICT) throw Unfit("it is in seccomp's strict mode");
  std::vector<sock_filter> filter(BPF_MAXINSNS);
  for (long index = 0;; index++) {
    const long steps = ptrace(PTRACE_SECCOMP_GET_FILTER, task.id(), index, filter.data());
    if (steps < 0) break;
    for (const Call& call : kRuntimesCalls) {
      if (!may_kill(std::span(filter).first(steps), call.number)) continue;
      throw Unfit(
          fmt::format("its seccomp filter may kill it for {}, which the runtime calls", call.name));
    }
  }
  if (errno == ENOENT || errno == ESRCH) return;
  // A container's filter binds the tool too, and fails what it forbids.
  const uint64_t own_filters = Task(getpid()).status_number("Seccomp_filters");
  if (own_filters != 0 && own_filters == task.status_number("Seccomp_filters")) return;
  throw Unfit(
      "it has a seccomp filter, which might kill it for the runtime's system calls; reading the "
      "filter takes root, outside any container");
}

}  // namespace ftrace::attach
