#include "ftrace/base/seccomp.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <atomic>
#include <ctime>

namespace ftrace::sys {
namespace {

constexpr int16_t kVaries = -1;

struct OptionalCall {
  int16_t number;
  int16_t first_argument = kVaries;
};

constexpr OptionalCall kOptionalCalls[] = {
    {SYS_getrusage, RUSAGE_THREAD},
    {SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID},
    {SYS_mremap},
    {SYS_mlock2},
    {SYS_munlock},
    {SYS_munlockall},
    {SYS_openat},
    {SYS_newfstatat},
    {SYS_fchmod},
    {SYS_fgetxattr},
    {SYS_fsetxattr},
    {SYS_renameat},
    {SYS_unlinkat},
    {SYS_readlink},
    // These are only for OptionalWork.
    {SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID},
    {SYS_mprotect},
    {SYS_membarrier},
    {SYS_madvise},
    {SYS_rt_sigaction},
};
constexpr uint32_t kSingleCalls = [] {
  uint32_t bits = 0;
  for (size_t i = 0; kOptionalCalls[i].first_argument != CLOCK_PROCESS_CPUTIME_ID; i++)
    bits |= 1U << i;
  return bits;
}();

std::atomic<uint32_t> forbidden;  // A bit for each of kOptionalCalls.
std::atomic<bool> has_filter;
std::atomic<uint32_t> changes_under_way;
std::atomic<uint32_t> calls_under_way;

// Runs a filter that the kernel has accepted, so its jumps lead forward to a return. It returns
// false if the verdict depends on an argument that varies, or on an instruction that filters seldom
// have.
bool survives(const sock_filter* step, const OptionalCall& call) {
  constexpr uint32_t kArchitecture = arch::kElfMachine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;
  const uint32_t data[] = {static_cast<uint32_t>(call.number),
                           kArchitecture,
                           0,
                           0,
                           static_cast<uint32_t>(call.first_argument),
                           0};
  for (uint32_t value = 0;; step++) {
    const uint32_t k = step->k;
    bool holds = false;
    switch (step->code) {
      case BPF_LD | BPF_W | BPF_ABS:
        if (k >= offsetof(seccomp_data, instruction_pointer) &&
            (call.first_argument == kVaries || k / 8 != offsetof(seccomp_data, args) / 8)) {
          return false;
        }
        value = data[k / sizeof k];
        continue;
      case BPF_ALU | BPF_AND:
        value &= k;
        continue;
      case BPF_JMP | BPF_JA:
        step += k;
        continue;
      case BPF_JMP | BPF_JEQ:
        holds = value == k;
        break;
      case BPF_JMP | BPF_JGT:
        holds = value > k;
        break;
      case BPF_JMP | BPF_JGE:
        holds = value >= k;
        break;
      case BPF_JMP | BPF_JSET:
        holds = (value & k) != 0;
        break;
      case BPF_RET: {
        const uint32_t action = k & SECCOMP_RET_ACTION_FULL;
        return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
               action == SECCOMP_RET_ERRNO;
      }
      default:
        return false;
    }
    step += holds ? step->jt : step->jf;
  }
}

// The wait is bounded, because in a forked child the count may include threads that do not exist.
void await_calls_under_way() {
  constexpr int kMostSpins = 1 << 24;
  for (int i = 0; i < kMostSpins && calls_under_way != 0; i++) arch::pause();
}

}  // namespace

long optional_call_with(long number, long a, long b, long c, long d, long e) {
  size_t index = 0;
  while (index < std::size(kOptionalCalls) && kOptionalCalls[index].number != number) index++;
  calls_under_way++;
  // A call that is not listed is made only where there is no filter.
  const bool dares =
      changes_under_way == 0 &&
      (index == std::size(kOptionalCalls) ? !has_filter : (forbidden >> index & 1) == 0);
  const long result = dares ? call(number, a, b, c, d, e) : -EPERM;
  calls_under_way--;
  return result;
}

OptionalWork::OptionalWork() {
  calls_under_way++;
  dares_ = changes_under_way == 0 && forbidden == 0;
}

OptionalWork::~OptionalWork() { calls_under_way--; }

bool may_have_filter() { return changes_under_way != 0 || has_filter; }

bool has_deadly_filter() { return (forbidden & kSingleCalls) != 0; }

FilterChange::FilterChange(long number, long a, long b, long c) : program_(c) {
  const auto operation = static_cast<uint32_t>(a);
  const bool is_seccomp = number == __NR_seccomp;
  if (is_seccomp ? operation > SECCOMP_SET_MODE_FILTER : operation != PR_SET_SECCOMP) return;
  const bool is_filter =
      is_seccomp ? operation == SECCOMP_SET_MODE_FILTER : b == SECCOMP_MODE_FILTER;
  mode_ = is_filter ? Mode::kFilter : Mode::kStrict;
  changes_under_way++;
  if (is_seccomp && (b & SECCOMP_FILTER_FLAG_TSYNC) != 0) await_calls_under_way();
}

FilterChange::~FilterChange() {
  if (mode_ != Mode::kNone) changes_under_way--;
}

long FilterChange::finish(long result) const {
  if (mode_ == Mode::kNone || result < 0) return result;
  has_filter = true;
  for (size_t i = 0; i < std::size(kOptionalCalls); i++) {
    if (mode_ == Mode::kStrict ||
        !survives(reinterpret_cast<const sock_fprog*>(program_)->filter, kOptionalCalls[i])) {
      forbidden |= 1U << i;
    }
  }
  return result;
}

}  // namespace ftrace::sys
