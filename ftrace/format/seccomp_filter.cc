#include "ftrace/format/seccomp_filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ftrace/arch/cpu.h"

namespace ftrace {
namespace {

constexpr uint32_t kArchitecture = arch::kElfMachine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;

struct Call {
  char name[18];
  int16_t number;
};

// The system calls that the runtime makes of its own accord.
// clang-format off
#define CALL(name) {#name, __NR_##name}
constexpr Call kAlways[] = {
    CALL(mmap), CALL(mprotect), CALL(munmap), CALL(madvise), CALL(membarrier), CALL(openat),
    CALL(close), CALL(read), CALL(write), CALL(pread64), CALL(pwrite64), CALL(pwritev2),
    CALL(lseek), CALL(fstat), CALL(readlink), CALL(fcntl), CALL(flock), CALL(ioctl),
    CALL(ftruncate), CALL(fallocate), CALL(ppoll), CALL(futex), CALL(clock_gettime),
    CALL(getrlimit), CALL(getpid), CALL(getppid), CALL(gettid), CALL(prctl), CALL(tgkill),
    CALL(rt_tgsigqueueinfo), CALL(rt_sigaction), CALL(rt_sigprocmask), CALL(rt_sigpending),
    CALL(rt_sigtimedwait), CALL(rt_sigqueueinfo), CALL(sigaltstack), CALL(restart_syscall),
};
constexpr Call kDispensable[] = {
    CALL(mremap), CALL(munlock), CALL(newfstatat), CALL(fchmod), CALL(fgetxattr), CALL(fsetxattr),
    CALL(renameat), CALL(unlinkat), CALL(getrusage), CALL(brk), CALL(getcwd), CALL(memfd_create),
    CALL(rt_sigreturn),
};
#undef CALL
// clang-format on

bool is_lethal(uint32_t result) {
  const uint32_t action = result & SECCOMP_RET_ACTION_FULL;
  return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_ERRNO &&
         action != SECCOMP_RET_TRACE && action != SECCOMP_RET_USER_NOTIF;
}

// Whether the jump is taken. The result is empty if that cannot be determined.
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
  if (is_load && step.k == offsetof(seccomp_data, arch)) return kArchitecture;
  if (value && step.code == (BPF_ALU | BPF_AND)) return *value & step.k;
  const int kind = BPF_CLASS(step.code);
  const bool keeps_it =
      kind == BPF_ST || kind == BPF_STX || kind == BPF_LDX || step.code == BPF_MISC;
  return keeps_it ? value : std::nullopt;
}

// Follows both branches wherever the filter tests an unknown value. A search that takes too long
// counts as "may kill".
struct Search {
  static constexpr int kDeepest = 256;

  bool may_kill(size_t at, std::optional<uint32_t> value, int depth) {
    for (; at < filter.size() && depth < kDeepest && --steps_left > 0; at++) {
      const sock_filter& step = filter[at];
      if (BPF_CLASS(step.code) == BPF_RET) return BPF_RVAL(step.code) != BPF_K || is_lethal(step.k);
      if (BPF_CLASS(step.code) != BPF_JMP) {
        value = after(step, value, call);
      } else if (BPF_OP(step.code) == BPF_JA) {
        at += step.k;
      } else {
        const std::optional<bool> taken = is_taken(step, value);
        if (!taken && may_kill(at + 1 + step.jt, value, depth + 1)) return true;
        at += taken == true ? step.jt : step.jf;
      }
    }
    return true;
  }

  std::span<const sock_filter> filter;
  int call;
  int steps_left = 1 << 16;
};

const char* first_of(std::span<const Call> calls, std::span<const sock_filter> filter) {
  for (const Call& call : calls) {
    if (Search{filter, call.number}.may_kill(0, std::nullopt, 0)) return call.name;
  }
  return nullptr;
}

}  // namespace

const char* first_lethal_call(std::span<const sock_filter> filter, bool is_under_way) {
  const char* found = first_of(kAlways, filter);
  return found != nullptr || is_under_way ? found : first_of(kDispensable, filter);
}

}  // namespace ftrace
