#include "tool/attach/restart_syscall.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <span>

#include "ftrace/arch/x86_64/unfinished_call.h"
#include "tool/attach/blocked_call.h"

namespace ftrace::attach {
namespace {

// The kernel's ERESTARTNOHAND: the call is made again, unless a signal handler runs first. Then it
// fails with EINTR, as it would have without us.
constexpr int64_t kRestartUnlessHandled = -514;
// ERESTARTSYS, ERESTARTNOINTR and ERESTART_RESTARTBLOCK.
constexpr int64_t kRestartByFlag = -512;
constexpr int64_t kRestartAlways = -513;
constexpr int64_t kRestartFromNote = -516;
// More would take more of the thread's stack than a signal does.
constexpr size_t kMaxVectors = 128;

bool is_in_system_call(const user_regs_struct& stopped) {
  return static_cast<int64_t>(stopped.orig_rax) >= 0;
}

class Restarter {
 public:
  Restarter(const Task& thread, const Memory& memory, uint64_t finish_call,
            const user_regs_struct& stopped)
      : thread_(thread),
        memory_(memory),
        finishing_(finish_call != 0 ? finish_call + kSyscallInstructionBytes : 0),
        stopped_(stopped),
        next_(stopped) {
    std::optional<UnfinishedCall> earlier;
    if (stopped.rip == finishing_) earlier = memory.read<UnfinishedCall>(stopped.rsp);
    // A call that was cut short before keeps its one frame, however often that happens.
    frame_ = earlier.value_or(
        UnfinishedCall{0, stopped.rsi, stopped.rdx, stopped.r10, stopped.rip, stopped.rsp});
    next_.rsp = frame_.rsp - kRedZoneBytes;
  }

  user_regs_struct restart(std::chrono::nanoseconds waited) {
    const int64_t result = stopped_.rax;
    if (result == kRestartUnlessHandled)
      return shorten_timeout(waited) && divert() ? next_ : stopped_;
    frame_.bytes_done += result;
    return result > 0 && skip_bytes(result) && divert() ? next_ : stopped_;
  }

 private:
  // Sets values aside for the thread's stack, and returns the address that they will have.
  template <class T>
  uint64_t push(std::span<T> values) {
    next_.rsp = (next_.rsp - values.size_bytes()) & ~uint64_t{15};
    staged_.push_back({next_.rsp, {reinterpret_cast<char*>(values.data()), values.size_bytes()}});
    return next_.rsp;
  }

  // Sends the thread to finish_call.
  bool divert() {
    if (finishing_ == 0) return false;
    push(std::span(&frame_, 1));
    // The lowest address comes first: if the stack has no room, nothing is changed.
    for (auto each = staged_.rbegin(); each != staged_.rend(); ++each) {
      if (!write_to_stack(thread_, each->address, each->bytes)) return false;
    }
    next_.rip = finishing_;
    next_.rax = kRestartUnlessHandled;
    return true;
  }

  bool shorten_timeout(std::chrono::nanoseconds waited) {
    switch (timeout_of(stopped_.orig_rax)) {
      case Timeout::kNone:
        return false;
      case Timeout::kTimespecInR10:
        return shorten_timespec(next_.r10, waited);
      case Timeout::kTimespecInRdx:
        return shorten_timespec(next_.rdx, waited);
      case Timeout::kMillisecondsInR10:
        break;
    }
    const int milliseconds = stopped_.r10;
    next_.r10 = std::max<int64_t>(milliseconds - waited / std::chrono::milliseconds(1), 0);
    return milliseconds > 0;
  }

  bool shorten_timespec(unsigned long long& address, std::chrono::nanoseconds waited) {
    constexpr int64_t kSecond = 1'000'000'000;
    const std::optional<timespec> timeout = memory_.read<timespec>(address);
    if (!timeout) return false;
    timespec left = {timeout->tv_sec - waited.count() / kSecond,
                     timeout->tv_nsec - waited.count() % kSecond};
    if (left.tv_nsec < 0) left = {left.tv_sec - 1, left.tv_nsec + kSecond};
    if (left.tv_sec < 0) left = {};
    address = push(std::span(&left, 1));
    return true;
  }

  // Moves the call's arguments past the bytes that are done. False if none are left, or if a short
  // count is the call's own answer.
  bool skip_bytes(uint64_t done) {
    switch (stopped_.orig_rax) {
      case SYS_write:
      case SYS_sendto:
        return !is_stored_file() && skip_in_buffer(done);
      case SYS_writev:
        return !is_stored_file() && skip_in_vectors(next_.rsi, next_.rdx, done);
      case SYS_sendmsg:
        return skip_in_message(done);
      case SYS_recvfrom:
        return (stopped_.r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && is_stream_socket() &&
               skip_in_buffer(done);
      default:
        return false;
    }
  }

  bool skip_in_buffer(uint64_t done) {
    next_.rsi += done;
    next_.rdx -= done;
    return done < stopped_.rdx;
  }

  bool skip_in_vectors(unsigned long long& address, unsigned long long& count, uint64_t done) {
    std::vector<iovec> vectors(std::min<size_t>(count, IOV_MAX));
    std::span<iovec> left = vectors;
    if (!memory_.read(address, left.data(), left.size_bytes())) return false;
    for (; !left.empty() && done >= left[0].iov_len; left = left.subspan(1)) {
      done -= left[0].iov_len;
    }
    if (left.empty() || left.size() > kMaxVectors) return false;
    left[0] = {static_cast<char*>(left[0].iov_base) + done, left[0].iov_len - done};
    address = push(left);
    count = left.size();
    return true;
  }

  bool skip_in_message(uint64_t done) {
    const std::optional<msghdr> message = memory_.read<msghdr>(stopped_.rsi);
    if (!message) return false;
    auto address = reinterpret_cast<unsigned long long>(message->msg_iov);
    unsigned long long count = message->msg_iovlen;
    if (!skip_in_vectors(address, count, done)) return false;
    // The address and the control data went with the first byte.
    msghdr rest = {};
    rest.msg_iov = reinterpret_cast<iovec*>(address);
    rest.msg_iovlen = count;
    next_.rsi = push(std::span(&rest, 1));
    return true;
  }

  std::string descriptor_path() const {
    return thread_.path(fmt::format("fd/{}", static_cast<int>(stopped_.rdi)));
  }

  bool is_stored_file() const {
    struct stat file;
    return stat(descriptor_path().c_str(), &file) != 0 || S_ISREG(file.st_mode) ||
           S_ISBLK(file.st_mode);
  }

  bool is_stream_socket() const {
    char name[32] = "";
    getxattr(descriptor_path().c_str(), "system.sockprotoname", name, sizeof name - 1);
    const std::string_view protocol = name;
    return protocol.find("TCP") != protocol.npos || protocol == "UNIX-STREAM";
  }

  struct Staged {
    uint64_t address;
    std::string bytes;
  };

  const Task& thread_;
  const Memory& memory_;
  const uint64_t finishing_;  // just after the system call in finish_call, or 0
  const user_regs_struct& stopped_;
  user_regs_struct next_;
  UnfinishedCall frame_;
  std::vector<Staged> staged_;
};

}  // namespace

user_regs_struct restart_syscall(const Task& thread, const Memory& memory, uint64_t finish_call,
                                 const user_regs_struct& stopped, std::chrono::nanoseconds waited) {
  return is_in_system_call(stopped)
             ? Restarter(thread, memory, finish_call, stopped).restart(waited)
             : stopped;
}

bool will_restart(const user_regs_struct& stopped) {
  const int64_t result = stopped.rax;
  return is_in_system_call(stopped) &&
         (result == kRestartByFlag || result == kRestartAlways || result == kRestartUnlessHandled ||
          result == kRestartFromNote);
}

user_regs_struct as_resumed(user_regs_struct stopped) {
  if (will_restart(stopped)) {
    const bool has_note = static_cast<int64_t>(stopped.rax) == kRestartFromNote;
    stopped.rax = has_note ? SYS_restart_syscall : stopped.orig_rax;
    stopped.rip -= kSyscallInstructionBytes;
  }
  stopped.orig_rax = -1;
  return stopped;
}

// After EINTR from close the descriptor is gone, and may be another file's by now.
void undo_interruption(user_regs_struct& stopped) {
  if (is_in_system_call(stopped) && static_cast<int64_t>(stopped.rax) == -EINTR &&
      stopped.orig_rax != SYS_close) {
    stopped.rax = kRestartUnlessHandled;
  }
}

}  // namespace ftrace::attach
