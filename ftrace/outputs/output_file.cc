#include "ftrace/outputs/output_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "ftrace/arch/writes.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/base/system.h"
#include "ftrace/outputs/spared_descriptors.h"

namespace ftrace {
namespace {

// RWF_NOSIGNAL, which Linux has had since 6.18.
constexpr int kRaisesNoSignal = 0x100;
// A file that we have opened is marked by setting its F_SETSIG to this. The signal is never sent,
// and no program would choose it.
constexpr int kMark = SIGSTOP;

std::atomic<bool> is_dying;

// Our own handlers are known by their restorer.
bool is_programs_to_handle(int signal) {
  sys::SignalAction action = {};
  sys::sigaction(signal, nullptr, &action);
  return action.handler != 0 && action.restorer != address_of(ftrace_signal_restorer);
}

// Signals are blocked while we wait, so the wait must look for those that ask the program to stop.
bool is_asked_to_stop() {
  constexpr sys::SignalSet kStops =
      sys::signal_bit(SIGINT) | sys::signal_bit(SIGQUIT) | sys::signal_bit(SIGTERM);
  const sys::SignalSet delayed = CriticalSection::current().delayed_signals();
  const auto kills = [&](int signal) {
    return (delayed & sys::signal_bit(signal)) != 0 && !is_programs_to_handle(signal);
  };
  return is_dying || (delayed & kStops) != 0 || kills(SIGHUP) || kills(SIGALRM);
}

// Returns the events or the error. Any descriptor is an error once RLIMIT_NOFILE is 0.
long poll_for_writing(int fd, int milliseconds) {
  pollfd entry = {fd, POLLOUT, 0};
  // Unlike poll, ppoll leaves alone the kernel's note of a call that a debugger has interrupted.
  timespec timeout = {0, milliseconds * 1'000'000L};
  const long result = sys::call_to_the_end(SYS_ppoll, &entry, 1, &timeout, nullptr, 0);
  return result < 0 ? result : entry.revents;
}

long open_high(const char* path, int flags, int mode = 0) {
  const int fd = sys::open(path, flags | O_NONBLOCK, mode);
  if (fd < 0) return fd;
  const long copy = spared::copy_high(fd);
  if (copy < 0) return fd;
  sys::close(fd);
  return copy;
}

bool is_fifo(const char* path) {
  struct stat status = {};
  return sys::optional_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 &&
         S_ISFIFO(status.st_mode);
}

}  // namespace

OutputFile::Writing::Writing(OutputFile& file) : file_(file) {
  CriticalSection::current().set_awaited_file(&file);
  // A borrower that has kept the lock, and is not in its write, has been taken away by a handler.
  while (!file.lock_.acquire_unless_borrowed()) {
    if ((is_asked_to_stop() || !file.is_being_written()) && file.lock_.take_from_borrower()) break;
  }
}

OutputFile::Writing::~Writing() {
  file_.lock_.release();
  CriticalSection::current().set_awaited_file(nullptr);
}

long OutputFile::open(std::string_view path, int flags) {
  close();
  *store_text(path_, head(path, sizeof path_ - 1)) = '\0';
  flags_ = flags & ~(O_CREAT | O_TRUNC);
  long fd = (flags & O_CREAT) != 0 ? open_high(path_, flags | O_EXCL, mode_) : -EEXIST;
  is_new_ = fd >= 0;
  if (!is_new_) fd = open_high(path_, flags, mode_);
  // As a shell's redirection would, wait for a FIFO's reader.
  while (fd == -ENXIO && (flags & O_CREAT) != 0 && is_fifo(path_) && !is_asked_to_stop()) {
    if (!sys::sleep_ms(10)) break;
    fd = open_high(path_, flags, mode_);
  }
  is_marked_ = fd >= 0 && !host.tells_of_descriptors && !sys::may_have_filter() &&
               sys::call(SYS_fcntl, fd, F_SETSIG, kMark) == 0;
  if (const int other = fd < 0 && stand_in != nullptr ? stand_in(flags) : -1; other >= 0) {
    fd = spared::copy_high(other);
  }
  return take(fd, State::kOwned);
}

void OutputFile::make_private() const {
  if (is_regular()) sys::optional_call(SYS_fchmod, fd_.load(), kPrivateMode);
}

void OutputFile::discard_if_new() const {
  if (is_open() && is_new_ && sys::call(SYS_flock, fd_.load(), LOCK_EX | LOCK_NB) != -EWOULDBLOCK) {
    sys::optional_call(SYS_unlinkat, AT_FDCWD, path_, 0);
  }
}

long OutputFile::duplicate(int fd) {
  close();
  source_fd_ = fd;
  FixedText<32> link;
  link << "/proc/self/fd/" << static_cast<uint64_t>(fd);
  const long size = sys::call(SYS_readlink, link.c_str(), path_, sizeof path_ - 1);
  path_[size > 0 && path_[0] == '/' ? size : 0] = '\0';
  flags_ = O_WRONLY | O_APPEND;
  const long copy = spared::copy_high(fd);
  return copy >= 0 ? take(copy, State::kOwned) : take(fd, State::kBorrowed);
}

long OutputFile::borrow(int fd) {
  close();
  source_fd_ = fd;
  return take(fd, State::kBorrowed);
}

long OutputFile::take(long fd, State state) {
  if (fd < 0) return fd;
  struct stat status = {};
  if (const long error = sys::status_of(static_cast<int>(fd), status)) {
    if (state == State::kOwned) sys::close(static_cast<int>(fd));
    return error;
  }
  termios settings;
  kind_ = S_ISREG(status.st_mode)                                ? Kind::kRegular
          : S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ? Kind::kStream
          : sys::call(SYS_ioctl, fd, TCGETS, &settings) == 0     ? Kind::kTerminal
                                                                 : Kind::kDevice;
  state_ = state;
  fd_ = static_cast<int>(fd);
  device_ = status.st_dev;
  inode_ = status.st_ino;
  lacks_nowait_ = was_full_ = has_given_up_ = ends_mid_line_ = false;
  allows_quick_write_ = true;
  rlimit size_limit = {};
  sys::call(SYS_getrlimit, RLIMIT_FSIZE, &size_limit);
  may_have_size_limit_ |= size_limit.rlim_cur != RLIM_INFINITY;
  if (state == State::kOwned) spared::add(fd_, device_, inode_);
  return 0;
}

void OutputFile::close() {
  const Lock::Held held(lock_);
  if (state_ == State::kOwned && is_same_file(fd_)) {
    spared::forget(fd_);
    sys::close(fd_);
  }
  source_fd_ = -1;
  state_ = State::kClosed;
  is_new_ = is_marked_ = allows_quick_write_ = false;
  path_[0] = '\0';
}

bool OutputFile::is_same_file(int fd) const {
  struct stat status = {};
  return sys::status_of(fd, status) == 0 && is_same_file(status);
}

bool OutputFile::has_lost_its_reader() const {
  return !is_same_file(fd_) || (std::max(poll_for_writing(fd_, 0), 0L) & POLLERR) != 0;
}

int OutputFile::descriptor() {
  if (const int fd = fd_; is_open() && is_same_file(fd)) return fd;
  const Lock::Held held(lock_);
  return check_descriptor();
}

int OutputFile::check_descriptor() {
  if (state_ != State::kClosed && is_same_file(fd_)) return fd_;
  if (state_ != State::kOwned) return -EBADF;
  const auto take_if_same = [&](long fd) {
    if (fd < 0) return static_cast<int>(fd);
    if (!is_same_file(static_cast<int>(fd))) {
      sys::close(static_cast<int>(fd));
      return -EBADF;
    }
    spared::forget(fd_);
    fd_ = static_cast<int>(fd);
    is_marked_ = false;
    spared::add(fd_, device_, inode_);
    return fd_.load();
  };
  const int fd = source_fd_ >= 0 ? take_if_same(spared::copy_high(source_fd_)) : -EBADF;
  return fd >= 0 || path_[0] == '\0' ? fd : take_if_same(open_high(path_, flags_));
}

bool OutputFile::claim() {
  return !is_regular() || sys::call(SYS_flock, fd_.load(), LOCK_EX | LOCK_NB) != -EWOULDBLOCK;
}

// The wait is short, unless the lock is not a tracer's at all.
void OutputFile::share() {
  constexpr int kPatienceMs = 200;
  for (int waited = 0; is_regular() && waited < kPatienceMs; waited++) {
    if (sys::call(SYS_flock, fd_.load(), LOCK_SH | LOCK_NB) != -EWOULDBLOCK) break;
    sys::sleep_ms(1);
  }
}

void OutputFile::stop_waiting_for_readers() { is_dying = true; }

// Waits for a slow reader without limit, or for two more seconds once the program is asked to stop.
// Where poll is forbidden, it sleeps a little and lets the write find out.
bool OutputFile::await_room(int& grace_ms) {
  constexpr int kSliceMs = 100;
  long events = 0;
  is_waiting_ = true;
  was_full_ = !is_terminal();
  do {
    events = poll_for_writing(fd_, has_given_up_ ? 0 : kSliceMs);
    if (events > 0) break;
    if (is_asked_to_stop()) grace_ms -= events == 0 ? kSliceMs : 1;
    has_given_up_ |= grace_ms <= 0 || (events < 0 && !has_given_up_ && !sys::sleep_ms(1));
  } while (events == 0 && !has_given_up_);
  is_waiting_ = false;
  if (events > 0) has_given_up_ = false;
  return !has_given_up_;
}

long OutputFile::write_some(std::string_view bytes) {
  int grace_ms = 2000;
  long wrote = -EAGAIN;
  // The tries are bounded, because a seccomp filter may fail every write with EAGAIN or EINTR while
  // poll says that the file has room.
  for (int tries = 0; tries < sys::kMostTries && (wrote == -EAGAIN || wrote == -EINTR); tries++) {
    if (is_stream() && !lacks_nowait_) {
      const iovec vector = {const_cast<char*>(bytes.data()), bytes.size()};
      wrote = sys::call(SYS_pwritev2, fd_.load(), &vector, 1, -1, 0, RWF_NOWAIT);
      lacks_nowait_ = wrote < 0 && wrote != -EAGAIN && wrote != -EINTR && wrote != -EPIPE;
      if (lacks_nowait_) wrote = -EINTR;
    } else {
      if (is_stream() && poll_for_writing(fd_, 0) == 0 && !await_room(grace_ms)) return -EAGAIN;
      wrote = sys::call(SYS_write, fd_.load(), bytes.data(), bytes.size());
    }
    if (wrote != -EAGAIN) continue;
    if (poll_for_writing(fd_, 0) > 0) continue;
    tries = 0;
    if (!await_room(grace_ms)) break;
  }
  return wrote != 0 ? wrote : -EIO;
}

// Removes the last `bytes` that were written, if nobody has written after them.
bool OutputFile::take_back(size_t bytes) {
  struct stat status = {};
  const long end = sys::call(SYS_lseek, fd_.load(), 0, SEEK_CUR);
  return is_regular() && sys::status_of(fd_, status) == 0 && status.st_size == end &&
         sys::truncate(fd_, end - bytes) == 0 &&
         sys::call(SYS_lseek, fd_.load(), end - bytes, SEEK_SET) >= 0;
}

// Only this much reaches a pipe in one piece when others write to it too.
std::string_view OutputFile::first_piece(std::string_view lines) const {
  if (!is_stream() || lines.size() <= PIPE_BUF) return lines;
  const size_t whole = head(lines, PIPE_BUF).rfind('\n') + 1;
  return head(lines, whole != 0 ? whole : PIPE_BUF);
}

// Asking for the mark takes two thirds of the time of fstat.
[[gnu::always_inline]] inline bool OutputFile::is_still_ours() const {
  if (!spared::is_undoubted(fd_, device_, inode_)) return is_same_file(fd_);
  if (host.tells_of_descriptors) return true;
  if (!is_marked_ || sys::may_have_filter()) return is_same_file(fd_);
  return sys::call(SYS_fcntl, fd_.load(), F_GETSIG) == kMark;
}

// A terminal with TOSTOP stops a background job for a write that has not blocked SIGTTOU.
bool OutputFile::may_raise_signal() const {
  if (!is_terminal()) return is_regular() && may_have_size_limit_;
  termios settings = {};
  return sys::call(SYS_ioctl, fd_.load(), TCGETS, &settings) != 0 ||
         (settings.c_lflag & TOSTOP) != 0;
}

// While a write is under way, a terminal has no room, and a seek in a regular file waits for it.
bool OutputFile::is_being_written() const {
  sys::call(SYS_lseek, fd_.load(), 0, SEEK_CUR);
  return is_terminal() && poll_for_writing(fd_, 0) == 0;
}

bool OutputFile::write_quickly(char*& written, const char* end) {
  if (!allows_quick_write_ || has_given_up_ || ends_mid_line_) return false;
  if (!is_still_ours() || may_raise_signal()) return false;
  long result = 1;
  while (result > 0) {
    char* const from = std::atomic_ref(written).load(std::memory_order_relaxed);
    if (from >= end) return true;
    const arch::NotedWrite write = {from, first_piece({from, end}).size(), &written};
    result =
        ftrace_noted_write(fd_, &write, kind_ == Kind::kStream ? RWF_NOWAIT | kRaisesNoSignal : 0);
  }
  allows_quick_write_ = result == -EAGAIN || result == -EINTR;
  // A limit on the file's size has been set without our noticing. Our handlers drop the signal, but
  // the program may have blocked it.
  if (result == -EFBIG) sys::take_pending_signal(SIGXFSZ);
  return false;
}

long OutputFile::write_lines(std::string_view& lines, size_t done) {
  if (const int fd = check_descriptor(); fd < 0) return fd;
  was_full_ = false;
  long result = ends_mid_line_ ? write_some("\n") : 0;
  ends_mid_line_ = result < 0;
  while (done < lines.size() && result >= 0) {
    result = write_some(first_piece(tail(lines, done)));
    if (result > 0) done += result;
  }
  const size_t whole = head(lines, done).rfind('\n') + 1;
  lines.remove_prefix(whole);
  if (result >= 0) return 0;
  CriticalSection::current().retract_signal_of(result);
  if (whole != done && !take_back(done - whole)) ends_mid_line_ = true;
  return result;
}

}  // namespace ftrace
