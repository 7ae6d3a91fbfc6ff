// inject FAULT FIRST LAST PROGRAM [ARGUMENT...]
//
// Runs a program under ptrace and spoils some of the runtime's system calls: of those that FAULT
// applies to, the FIRST to the LAST, counted from 1 over all threads. Then it prints "injected N"
// and ends as the program did.
//
// The program must be linked dynamically and not be PIE. Then only the runtime makes system calls
// from the low 4 GiB, and the libc's are left alone. So are the runtime's messages.

#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string_view>

namespace {

enum class Fault {
  kShortWrite,
  kInterruption,
  kFullDisk,
  kFillingDisk,
  kNoMemory,
  kKill,
  kRefusal
};

const std::map<std::string_view, Fault> kFaults = {
    {"short", Fault::kShortWrite},  // a write takes only some of its bytes
    {"eintr", Fault::kInterruption},
    {"enospc", Fault::kFullDisk},
    {"filling", Fault::kFillingDisk},  // the first write is short, and the rest find no space
    {"mmap", Fault::kNoMemory},
    {"kill", Fault::kKill},  // SIGKILL comes before the call, or after a part of a write
    // Any call is refused. The first two from each place in the code are counted. If LAST is past
    // FIRST, so is every later call of the same number, as by a filter that the program installs.
    {"eperm", Fault::kRefusal},
    {"eagain", Fault::kRefusal},
};

template <typename Value>
Value peek(pid_t tid, uintptr_t address) {
  return static_cast<Value>(ptrace(PTRACE_PEEKDATA, tid, address, nullptr));
}

class Injector {
 public:
  Injector(std::string_view fault, long first, long last)
      : fault_(kFaults.at(fault)),
        refusal_(fault == "eperm" ? EPERM : EAGAIN),
        first_(first),
        last_(last) {}

  long injected() const { return injected_; }

  void on_system_call(pid_t tid) {
    __ptrace_syscall_info info = {};
    user_regs_struct registers = {};
    if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info) < 0 ||
        ptrace(PTRACE_GETREGS, tid, nullptr, &registers) < 0) {
      return;
    }
    if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
      if (!applies(tid, registers) || !is_chosen(registers)) return;
      spoil(tid, registers);
    } else if (const auto call = spoiled_.extract(tid)) {
      conclude(tid, call.mapped(), registers);
    } else {
      return;
    }
    ptrace(PTRACE_SETREGS, tid, nullptr, &registers);
  }

 private:
  struct Spoiled {
    user_regs_struct registers;  // as the program had them
    size_t bytes;
    int error;
  };

  static bool is_write(const user_regs_struct& call) {
    return call.orig_rax == SYS_write || call.orig_rax == SYS_pwrite64 ||
           call.orig_rax == SYS_pwritev2;
  }

  // The runtime gives pwritev2 one piece.
  static uintptr_t length_field(const user_regs_struct& call) {
    return call.rsi + offsetof(iovec, iov_len);
  }

  static size_t length(pid_t tid, const user_regs_struct& call) {
    return call.orig_rax == SYS_pwritev2 ? peek<size_t>(tid, length_field(call)) : call.rdx;
  }

  static void set_length(pid_t tid, user_regs_struct& call, size_t bytes) {
    if (call.orig_rax == SYS_pwritev2) {
      ptrace(PTRACE_POKEDATA, tid, length_field(call), bytes);
    } else {
      call.rdx = bytes;
    }
  }

  static bool is_message(pid_t tid, const user_regs_struct& call) {
    char link[64];
    char target[2][4096] = {};
    for (const int i : {0, 1}) {
      snprintf(link, sizeof link, "/proc/%d/fd/%llu", tid, i == 0 ? call.rdi : STDERR_FILENO);
      if (readlink(link, target[i], sizeof target[i] - 1) < 0) return false;
    }
    return std::string_view(target[0]) == target[1];
  }

  // Writing over bytes that a file has takes no space.
  static bool is_overwrite(pid_t tid, const user_regs_struct& call) {
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/fd/%llu", tid, call.rdi);
    struct stat status = {};
    return call.orig_rax == SYS_pwrite64 && stat(link, &status) == 0 &&
           call.r10 + call.rdx <= static_cast<size_t>(status.st_size);
  }

  bool applies(pid_t tid, const user_regs_struct& call) const {
    if (call.rip > UINT32_MAX || (is_write(call) && is_message(tid, call))) return false;
    const bool needs_space = is_write(call) || call.orig_rax == SYS_fallocate;
    switch (fault_) {
      case Fault::kShortWrite:
        return is_write(call);
      case Fault::kInterruption:
        return needs_space || call.orig_rax == SYS_openat || call.orig_rax == SYS_ppoll ||
               call.orig_rax == SYS_ftruncate;
      case Fault::kFullDisk:
        return needs_space;
      case Fault::kFillingDisk:
        return needs_space && !is_overwrite(tid, call);
      case Fault::kNoMemory:
        return call.orig_rax == SYS_mmap || call.orig_rax == SYS_mremap;
      case Fault::kRefusal:
        return call.orig_rax != SYS_rt_sigreturn && call.orig_rax != SYS_exit_group;
      case Fault::kKill:
        return needs_space || call.orig_rax == SYS_mmap || call.orig_rax == SYS_prctl;
    }
    return false;
  }

  bool is_chosen(const user_regs_struct& call) {
    if (fault_ != Fault::kRefusal) return ++seen_ >= first_ && seen_ <= last_;
    if (seen_ == first_) return last_ > first_ && call.orig_rax == refused_number_;
    refused_number_ = call.orig_rax;
    return ++calls_from_[call.rip] <= 2 && ++seen_ == first_;
  }

  // 0 if the call is a write that is to be cut short.
  int error_for(const user_regs_struct& call) const {
    if (fault_ == Fault::kNoMemory) return ENOMEM;
    if (fault_ == Fault::kRefusal) return refusal_;
    if (fault_ == Fault::kFullDisk || (fault_ == Fault::kFillingDisk && seen_ != first_)) {
      return ENOSPC;
    }
    if (fault_ == Fault::kInterruption) return EINTR;
    return is_write(call) ? 0 : ENOSPC;
  }

  void spoil(pid_t tid, user_regs_struct& call) {
    // Some must get through, or an interrupted call would be tried again for ever.
    if (fault_ == Fault::kInterruption && random_() % 3 == 0) return;
    const size_t bytes = is_write(call) ? length(tid, call) : 0;
    const int error = error_for(call);
    spoiled_[tid] = {call, bytes, error};
    injected_++;
    if (error != 0) {
      call.orig_rax = -1;
    } else if (bytes > 1) {
      set_length(tid, call, 1 + random_() % (bytes - 1));
    }
  }

  void conclude(pid_t tid, Spoiled& call, user_regs_struct& registers) const {
    if (fault_ == Fault::kKill) kill(tid, SIGKILL);
    const auto result = call.error != 0 ? -call.error : registers.rax;
    if (is_write(call.registers)) set_length(tid, call.registers, call.bytes);
    registers = call.registers;
    registers.rax = result;
  }

  Fault fault_;
  int refusal_;
  long first_;
  long last_;
  long seen_ = 0;
  long injected_ = 0;
  uint64_t refused_number_ = 0;
  std::map<uintptr_t, int> calls_from_;
  std::map<pid_t, Spoiled> spoiled_;
  std::minstd_rand random_{static_cast<uint32_t>(first_)};
};

// Returns the program's wait status.
int supervise(pid_t program, Injector& injector) {
  int status = 0;
  waitpid(program, &status, 0);
  ptrace(PTRACE_SETOPTIONS, program, nullptr,
         PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
  for (pid_t tid = program; tid > 0; tid = waitpid(-1, &status, __WALL)) {
    if (!WIFSTOPPED(status)) {
      if (tid == program) break;
      continue;
    }
    int signal = WSTOPSIG(status);
    if (signal == (SIGTRAP | 0x80)) injector.on_system_call(tid);
    if ((signal & 0x7f) == SIGTRAP || signal == SIGSTOP) signal = 0;
    ptrace(PTRACE_SYSCALL, tid, nullptr, signal);
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 5 || !kFaults.contains(argv[1])) {
    fputs("usage: inject FAULT FIRST LAST PROGRAM...\n", stderr);
    return 125;
  }
  const pid_t program = fork();
  if (program == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) execv(argv[4], argv + 4);
    perror(argv[4]);
    _exit(127);
  }
  Injector injector(argv[1], atol(argv[2]), atol(argv[3]));
  const int status = supervise(program, injector);
  printf("injected %ld\n", injector.injected());
  fflush(stdout);
  if (WIFSIGNALED(status)) raise(WTERMSIG(status));
  return WEXITSTATUS(status);
}
